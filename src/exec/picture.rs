//! Images of 8-bit RGBA, for people to look at and for comparing with a tolerance.

/// Rounding moves a channel by a little, and moves a few pixels across an edge.
const CHANNEL_TOLERANCE: u8 = 4;
const OUTLIER_PERCENT: usize = 2;

/// Layers, if there are several, lie one below another.
pub(crate) struct Picture {
    pub width: u32,
    pub pixels: Vec<u8>,
}

impl Picture {
    /// For each pixel, the largest difference of a channel.
    fn distances(&self, other: &Self) -> impl Iterator<Item = u8> {
        let distance = |(a, b): (&[u8], &[u8])| a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0);
        self.pixels.chunks(4).zip(other.pixels.chunks(4)).map(distance)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        let outliers = self.distances(other).filter(|distance| *distance > CHANNEL_TOLERANCE).count();
        outliers * 100 <= self.pixels.len() / 4 * OUTLIER_PERCENT
    }

    /// Black where the two agree, and red where they do not: the brighter, the more.
    pub fn difference(&self, other: &Self) -> Self {
        let shade = |distance: u8| [if distance == 0 { 0 } else { 128 + distance / 2 }, 0, 0, 255];
        Self { width: self.width, pixels: self.distances(other).flat_map(shade).collect() }
    }

    pub fn to_png(&self) -> Result<Vec<u8>, png::EncodingError> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width, self.pixels.len() as u32 / 4 / self.width);
        encoder.set_color(png::ColorType::Rgba);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(&self.pixels)?;
        writer.finish()?;
        Ok(file)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_and_a_few_outliers_are_tolerated() {
        let grey = |level: u8, white_pixels: usize| {
            let mut pixels = vec![level; 400];
            pixels[..4 * white_pixels].fill(255);
            Picture { width: 10, pixels }
        };
        assert!(grey(100, 0).is_like(&grey(104, 2)));
        assert!(!grey(100, 0).is_like(&grey(105, 0)));
        assert!(!grey(100, 0).is_like(&grey(100, 3)));
    }
}
