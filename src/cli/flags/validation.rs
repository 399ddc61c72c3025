//! The flags that are passed on to `spirv-val`.

use anyhow::{Result, ensure};
use clap::builder::PossibleValuesParser;

use crate::host::environments;
use crate::host::formats::Input;

/// The newest SPIR-V 1.N that an environment accepts, if it takes Vulkan's shaders.
pub(in crate::cli) fn newest_minor_for_vulkan(environment: &str) -> Result<u8, &'static str> {
    let minor = environments::newest_minor(environment).filter(|_| !environment.starts_with("open"));
    minor.ok_or("expected vulkan1.0 to vulkan1.4, or spv1.0 to spv1.6")
}

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Validation (as in spirv-val)")]
pub(in crate::cli) struct Flags {
    /// The environment that must accept the module, such as vulkan1.1 [default: spv1.N, by the input's version]
    #[arg(long, value_name = "ENV", hide_possible_values = true)]
    #[arg(value_parser = PossibleValuesParser::new(environments::names()))]
    target_env: Option<String>,
    /// Allow what DXC emits before it legalizes a module
    #[arg(long)]
    before_hlsl_legalization: bool,
    /// Use the relaxed rules for block layout
    #[arg(long)]
    relax_block_layout: bool,
    /// Allow pointers in variables and as return values under logical addressing
    #[arg(long)]
    relax_logical_pointer: bool,
    /// Allow a store between struct types of the same layout
    #[arg(long)]
    relax_struct_store: bool,
    /// Use the scalar rules for block layout
    #[arg(long)]
    scalar_block_layout: bool,
    /// Do not check block layout
    #[arg(long)]
    skip_block_layout: bool,
}

impl Flags {
    /// The environment to validate in. It is an error if that does not accept the input's version of SPIR-V.
    pub(in crate::cli) fn environment_for(&self, input: &Input) -> Result<String> {
        let minor = input.module.0.module().version().1;
        let environment = self.target_env.clone().unwrap_or_else(|| format!("spv1.{minor}"));
        if let Some(newest) = environments::newest_minor(&environment) {
            let path = input.path.display();
            ensure!(minor <= newest, "{path}: it is SPIR-V 1.{minor}, and {environment} accepts at most 1.{newest}");
        }
        Ok(environment)
    }

    /// The newest SPIR-V 1.N that a generated program may have, if an environment was given.
    pub(in crate::cli) fn newest_minor_for_vulkan(&self) -> Result<Option<u8>, &'static str> {
        self.target_env.as_deref().map(newest_minor_for_vulkan).transpose()
    }

    /// The same flags, for `environment`.
    pub(in crate::cli) fn in_environment(self, environment: String) -> Self {
        Self { target_env: Some(environment), ..self }
    }

    /// The flags as `spirv-val` takes them.
    pub(in crate::cli) fn arguments(&self) -> Vec<String> {
        let options = [
            (self.before_hlsl_legalization, "--before-hlsl-legalization"),
            (self.relax_block_layout, "--relax-block-layout"),
            (self.relax_logical_pointer, "--relax-logical-pointer"),
            (self.relax_struct_store, "--relax-struct-store"),
            (self.scalar_block_layout, "--scalar-block-layout"),
            (self.skip_block_layout, "--skip-block-layout"),
        ];
        let environment = self.target_env.iter().flat_map(|environment| ["--target-env", environment]);
        environment.chain(options.iter().filter(|(on, _)| *on).map(|(_, option)| *option)).map(String::from).collect()
    }
}
