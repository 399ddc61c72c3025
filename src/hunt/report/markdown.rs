//! A document as Markdown, in which other people's text is only ever code.

use super::document::{Block, Line, Span, printable, report_url};

pub(super) fn page(title: &Line, blocks: &[Block]) -> String {
    format!("# {}\n\n{}\n", line(title), sequence(blocks))
}

fn sequence(blocks: &[Block]) -> String {
    blocks.iter().map(block).collect::<Vec<_>>().join("\n\n")
}

fn block(block: &Block) -> String {
    match block {
        Block::Heading(text) => format!("## {}", line(text)),
        Block::Paragraph(text) => line(text),
        Block::List(items) => items.iter().map(|item| format!("- {}", line(item))).collect::<Vec<_>>().join("\n"),
        Block::Table { head, rows } => table(head, rows.iter().map(|row| row.iter().map(cell).collect())),
        Block::Code { language, text } => {
            let fence = fence(text, 3);
            format!("{fence}{language}\n{text}\n{fence}")
        }
        Block::Pictures(pictures) => {
            let images = pictures.iter().map(|(caption, file)| format!("![{caption}]({file})"));
            table(&pictures.iter().map(|(caption, _)| *caption).collect::<Vec<_>>(), [images.collect()])
        }
        Block::Beside(columns) => sequence(&columns.concat()),
    }
}

fn table(head: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let top = format!("| {} |\n|{}", head.join(" | "), "---|".repeat(head.len()));
    rows.into_iter().fold(top, |text, row| text + &format!("\n| {} |", row.join(" | ")))
}

/// A bar ends a cell even inside code, and readers disagree on what one does after two backslashes.
fn cell(text: &Line) -> String {
    line(text).replace(r"\|", r"\ |").replace('|', r"\|")
}

fn line(line: &Line) -> String {
    let span = |span: &Span| match span {
        Span::Words(words) => words.clone(),
        Span::Code(text) => inline(text),
        Span::Finding(name) if name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') => {
            format!("[{name}]({})", report_url(name))
        }
        Span::Finding(name) => format!("[{}]({})", inline(&printable(name).replace('\n', " ")), report_url(name)),
    };
    line.0.iter().map(span).collect()
}

/// More backticks than `text` has in a row.
fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

fn inline(text: &str) -> String {
    let fence = fence(text, 1);
    let padding = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}

#[cfg(test)]
mod tests {
    use super::super::document;
    use super::*;

    #[test]
    fn text_cannot_leave_its_quotes() {
        let printed = document::code("", "a\n````\n<b>\x1b[31m\x1b]0;\x07\n");
        assert_eq!(block(&printed), "`````\na\n````\n<b>\\u{1b}]0;\\u{7}\n`````");
        assert_eq!(line(&document::line("{}: {}", &["`x` \n# y", "{}"])), "`` `x`  # y ``: `{}`");
        assert_eq!(cell(&document::line("{}", &[r"a|b\|c"])), r"`a\|b\ \|c`");
        let renamed = Line(vec![Span::Finding("filed (#3)".into())]);
        assert_eq!(line(&renamed), "[`filed (#3)`](findings/filed%20%28%233%29/report.md)");
    }
}
