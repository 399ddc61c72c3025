fn main() -> std::process::ExitCode {
    spirv_fuzz::command_line()
}
