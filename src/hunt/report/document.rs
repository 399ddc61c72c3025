//! A report's contents, before they are Markdown or HTML.

use crate::hunt::diagnose::without_colours;

/// Longer texts are cut, and the report says where the rest is.
const MAX_LINES: usize = 150;
const MAX_LINE_CHARS: usize = 400;

#[derive(Clone, Debug)]
pub(super) enum Span {
    /// Our own, which hold no markup.
    Words(String),
    /// Anyone's text.
    Code(String),
    /// To the report of the finding whose folder has this name.
    Finding(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Line(pub Vec<Span>);

#[derive(Clone, Debug)]
pub(super) enum Block {
    Heading(Line),
    Paragraph(Line),
    List(Vec<Line>),
    Table {
        head: Vec<&'static str>,
        rows: Vec<Vec<Line>>,
    },
    Code {
        language: &'static str,
        text: String,
    },
    /// The caption and the name of each of a finding's files.
    Pictures(Vec<(&'static str, &'static str)>),
    /// Columns, where there is room for them.
    Beside(Vec<Vec<Block>>),
}

/// Our own words, in which backticks mark code. Each `{}` stands for the next of `quoted`, which may be anyone's text.
pub(super) fn line(words: &str, quoted: &[&str]) -> Line {
    let (mut spans, mut quoted) = (Vec::new(), quoted.iter());
    for piece in words.split("{}") {
        let span = |(index, part): (usize, &str)| match index % 2 {
            0 => Span::Words(part.into()),
            _ => Span::Code(part.into()),
        };
        spans.extend(piece.split('`').enumerate().map(span));
        spans.extend(quoted.next().map(|text| Span::Code(cut(&printable(text).replace('\n', " ")))));
    }
    Line(spans)
}

impl Line {
    pub(super) fn then(mut self, words: &str, quoted: &[&str]) -> Self {
        self.0.extend(line(words, quoted).0);
        self
    }
}

pub(super) fn heading(words: &str, quoted: &[&str]) -> Block {
    Block::Heading(line(words, quoted))
}

pub(super) fn paragraph(words: &str, quoted: &[&str]) -> Block {
    Block::Paragraph(line(words, quoted))
}

pub(super) fn code(language: &'static str, text: &str) -> Block {
    Block::Code { language, text: printable(text).trim_end().into() }
}

/// Both ends of `text`, which is the file `source`.
pub(super) fn excerpt(language: &'static str, text: &str, source: &str) -> Vec<Block> {
    let mut lines: Vec<&str> = text.trim_start_matches('\n').lines().collect();
    let is_long = lines.len() > MAX_LINES;
    if is_long {
        lines.splice(MAX_LINES / 2..lines.len() - MAX_LINES / 2, ["[...]"]);
    }
    let shown = code(language, &lines.into_iter().map(cut).collect::<Vec<_>>().join("\n"));
    [shown].into_iter().chain(is_long.then(|| paragraph("The rest is in {}.", &[source]))).collect()
}

fn cut(line: &str) -> String {
    line.char_indices().nth(MAX_LINE_CHARS).map_or_else(|| line.into(), |(end, _)| format!("{}[...]", &line[..end]))
}

/// Colour codes are dropped. Other control characters are shown, as are those that reorder text or that XML forbids.
pub(crate) fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in without_colours(text).replace("\r\n", "\n").chars() {
        let is_odd = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FFFE}' | '\u{FFFF}');
        if is_odd || c.is_control() && c != '\n' && c != '\t' {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    shown
}

/// The path from a campaign's folder to a finding's report, as a URL.
pub(super) fn report_url(folder: &str) -> String {
    const ESCAPED: &percent_encoding::AsciiSet = &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    format!("findings/{}/report.md", percent_encoding::utf8_percent_encode(folder, ESCAPED))
}

/// "1 step", "2 steps".
pub(crate) fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == N::from(1) { "" } else { "s" })
}
