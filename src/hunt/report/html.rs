//! A document as HTML. The templates escape all text.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use maud::{Markup, html};

use super::document::{Block, Line, Span, printable, report_url};
use super::finding::Files;

/// A larger picture is left out of the page, which holds them all.
const MAX_PICTURE_BYTES: usize = 256 << 10;

/// `files` has the pictures, if they are a finding's.
pub(super) fn blocks(blocks: &[Block], files: Option<&dyn Files>) -> Markup {
    html! { @for it in blocks { (block(it, files)) } }
}

fn block(block: &Block, files: Option<&dyn Files>) -> Markup {
    match block {
        Block::Heading(text) => html! { h3 { (line(text)) } },
        Block::Paragraph(text) => html! { p { (line(text)) } },
        Block::List(items) => html! { ul { @for item in items { li { (line(item)) } } } },
        Block::Table { head, rows } => html! {
            div.table { table {
                thead { tr { @for title in head { th { (title) } } } }
                tbody { @for row in rows { tr { @for cell in row { td { (line(cell)) } } } } }
            } }
        },
        Block::Code { language: "diff", text } => html! {
            pre { @for it in text.lines() { span.added[it.starts_with('+')].removed[it.starts_with('-')] { (it) "\n" } } }
        },
        Block::Code { text, .. } => html! { pre { (text) } },
        Block::Pictures(pictures) => html! {
            div.pictures { @for (caption, name) in pictures { (picture(caption, name, files)) } }
        },
        Block::Beside(columns) => html! { div.beside { @for column in columns { div { (blocks(column, files)) } } } },
    }
}

fn picture(caption: &str, name: &str, files: Option<&dyn Files>) -> Markup {
    html! {
        figure {
            @match files.and_then(|files| files.read(name)).filter(|png| png.len() <= MAX_PICTURE_BYTES) {
                Some(png) => img alt=(caption) src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) };,
                None => code { (name) },
            }
            figcaption { (caption) }
        }
    }
}

pub(super) fn line(line: &Line) -> Markup {
    html! {
        @for span in &line.0 {
            @match span {
                Span::Words(words) => (words),
                Span::Code(text) => code { (text) },
                Span::Finding(name) => a href=(report_url(name)) { (printable(name)) },
            }
        }
    }
}
