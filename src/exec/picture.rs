//! Images of 8-bit RGBA, for people to look at.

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
    fn a_difference_is_black_where_pictures_agree() {
        let picture = |second: u8| Picture { width: 2, pixels: vec![9, 9, 9, 255, 9, second, 9, 255] };
        assert_eq!(picture(9).difference(&picture(13)).pixels, [0, 0, 0, 255, 130, 0, 0, 255]);
    }
}
