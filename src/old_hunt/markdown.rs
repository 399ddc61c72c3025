//! Quotes other people's text so that Markdown shows it as text: never as markup, HTML or a terminal's commands.

/// Colour codes are dropped, and other control characters shown.
fn printable(text: &str) -> String {
    let text = regex!(r"\x1b\[[0-9;]*m").replace_all(text, "").replace("\r\n", "\n");
    let show =
        |c: char| if c.is_control() && c != '\n' && c != '\t' { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(show).collect()
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

pub(super) fn block(language: &str, text: &str) -> String {
    let text = printable(text);
    let fence = fence(&text, 3);
    format!("{fence}{language}\n{}\n{fence}", text.trim_end())
}

pub(super) fn inline(text: &str) -> String {
    let text = printable(text).replace('\n', " ");
    let fence = fence(&text, 1);
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        assert_eq!(block("", "a\n````\n<b>\x1b[31m\x1b]0;\x07\n"), "`````\na\n````\n<b>\\u{1b}]0;\\u{7}\n`````");
        assert_eq!(inline("`x` \n# y"), "`` `x`  # y ``");
        assert_eq!(inline("plain"), "`plain`");
    }
}
