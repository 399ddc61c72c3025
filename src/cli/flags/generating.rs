//! The flags of every command that generates programs.

use crate::generate::{Feature, Features, MAX_SIZE, Options, Stage};

#[derive(Default, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Choices {
    /// Use only these features; `spirv-fuzz generate --help` lists them [default: each seed draws some]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    features: Vec<Feature>,
    /// Never use these features
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    skip_features: Vec<Feature>,
    /// About N instructions in each program's functions [default: drawn per seed]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(MAX_SIZE)))]
    size: Option<u32>,
    /// Make only shaders of this stage [default: drawn per seed]
    #[arg(long, value_enum)]
    stage: Option<StageName>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum StageName {
    Compute,
    Fragment,
}

impl Choices {
    /// `newest_minor` is the N of the newest SPIR-V 1.N that the user's environment takes, if one was given.
    pub(in crate::cli) fn options(&self, newest_minor: Option<u8>) -> Options {
        let allowed =
            if self.features.is_empty() { Features::ALL } else { Features::only(self.features.iter().copied()) };
        Options {
            features: allowed.without(self.skip_features.iter().copied()),
            size: self.size,
            stage: self.stage.map(|stage| match stage {
                StageName::Compute => Stage::Compute,
                StageName::Fragment => Stage::Fragment,
            }),
            spirv_minor: newest_minor.unwrap_or(Options::default().spirv_minor),
        }
    }
}
