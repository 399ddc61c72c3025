//! Reads a `.inputs` file. What a number means depends on the type that the shader gives its place.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use half::f16;
use serde::Deserialize;
use serde::de::{self, Deserializer, Visitor};

use super::constants::Constants;
use super::data::{BufferData, Data};
use super::entry::Entry;
use super::interface::{Contents, Interface};
use super::job::Place;
use super::shape::{Number, Shape};
use crate::arithmetic::integer::mask;
use crate::ir::{Decoration, Module, Section, Type};

#[derive(Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    expecting = "an object with buffers, push_constants, spec_constants or workgroups"
)]
struct File {
    buffers: Vec<Buffer>,
    push_constants: Vec<Literal>,
    spec_constants: Pairs,
    workgroups: Option<Vec<Whole>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with set, binding and words")]
struct Buffer {
    #[serde(default)]
    set: Whole,
    binding: Whole,
    #[serde(default)]
    element: Whole,
    words: Vec<Literal>,
}

/// A value as it was spelled.
#[derive(Clone, Copy)]
enum Literal {
    Integer(i64),
    Float(f64),
    Bits(u64),
}

/// An index or a count, however it is spelled.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(try_from = "Literal")]
struct Whole(u32);

impl TryFrom<Literal> for Whole {
    type Error = &'static str;

    fn try_from(literal: Literal) -> Result<Self, Self::Error> {
        let value = match literal.without_point() {
            Literal::Integer(value) => value.try_into().ok(),
            Literal::Bits(bits) => bits.try_into().ok(),
            Literal::Float(_) => None,
        };
        value.map(Self).ok_or("expected a whole number from 0 to 4294967295")
    }
}

/// A map that keeps a key which comes twice.
#[derive(Default)]
struct Pairs(Vec<(u32, Literal)>);

impl Data {
    /// Also returns a warning for each part that `module` has no place for, which is left out.
    pub fn from_json(text: &str, module: &Module) -> Result<(Self, Vec<String>), String> {
        let file: File = serde_json::from_str(text).map_err(|error| {
            if error.is_data() { error.to_string() } else { format!("it is not valid JSON: {error}") }
        })?;
        if !text.trim_start().starts_with('{') {
            return Err("it must be an object, in braces".into());
        }
        let mut warnings = Vec::new();
        let spec_constants = spec_constants(&file.spec_constants, module, &mut warnings)?;
        let constants = Constants::new(module, spec_constants.clone());
        let interfaces: Vec<_> = Entry::all(&constants).flat_map(|entry| entry.interface()).collect();
        let shapes: Vec<_> = interfaces.iter().flat_map(|interface| &interface.push_constants).collect();
        let push_constants =
            words(&file.push_constants, &shapes).map_err(|cause| format!("push_constants, {cause}"))?;
        let room = shapes.iter().map(|shape| shape.size().div_ceil(4)).max().unwrap_or(0);
        if push_constants.len() > room {
            warnings.push(format!("push_constants has {} words, and the shader uses {room}", push_constants.len()));
        }
        let buffers = buffers(&file.buffers, &interfaces, &mut warnings)?;
        let workgroups = file.workgroups.as_deref().map(workgroups).transpose()?;
        Ok((Self { buffers, push_constants, spec_constants, workgroups }, warnings))
    }
}

fn workgroups(counts: &[Whole]) -> Result<[u32; 3], String> {
    if !(1..=3).contains(&counts.len()) || counts.contains(&Whole(0)) {
        return Err("workgroups must be one, two or three numbers, none of them 0".into());
    }
    Ok([0, 1, 2].map(|axis| counts.get(axis).map_or(1, |count| count.0)))
}

fn buffers(given: &[Buffer], interfaces: &[Interface], warnings: &mut Vec<String>) -> Result<Vec<BufferData>, String> {
    let (mut buffers, mut seen) = (Vec::new(), BTreeSet::new());
    for &Buffer { set: Whole(set), binding: Whole(binding), element: Whole(element), words: ref literals } in given {
        let place = Place::Descriptor { set, binding, element };
        if !seen.insert(place) {
            return Err(format!("{place} is given twice"));
        }
        let shapes: Vec<_> = (interfaces.iter().flat_map(|interface| &interface.descriptors))
            .filter(|it| (it.set, it.binding) == (set, binding) && element < it.count)
            .filter_map(|it| if let Contents::Block(shape) = &it.contents { Some(shape) } else { None })
            .collect();
        let words = words(literals, &shapes).map_err(|cause| format!("{place}, {cause}"))?;
        if shapes.is_empty() {
            warnings.push(format!("the shader has no uniform or storage buffer at {place}"));
        } else {
            buffers.push(BufferData { set, binding, element, words });
        }
    }
    Ok(buffers)
}

/// `shapes` are the shader's views of the buffer.
fn words(literals: &[Literal], shapes: &[&Shape]) -> Result<Vec<u32>, String> {
    let word = |(index, literal): (usize, &Literal)| {
        let scalars = || shapes.iter().filter_map(|shape| shape.scalar_at(4 * index)).map(|(_, scalar)| scalar);
        let all_floats =
            || scalars().next().is_some() && scalars().all(|it| (it.number, it.size) == (Number::Float, 4));
        let other_float = || scalars().all(|it| it.size != 4) && scalars().any(|it| it.number == Number::Float);
        let all_integers = || scalars().next().is_some() && scalars().all(|it| it.number != Number::Float);
        let bits = match *literal {
            // As bits, these would be denormals and NaNs.
            Literal::Integer(value) if (1..1 << 23).contains(&value.unsigned_abs()) && all_floats() => Err(format!(
                "the shader reads a float here: write {value}.0, or \"{:#x}\" for those bits",
                value as u32
            )),
            Literal::Float(value) if value != 0.0 && other_float() => {
                Err("the shader reads a float of 16 or 64 bits here: give its bits in hexadecimal".into())
            }
            Literal::Float(value) if value != 0.0 && all_integers() => Err(format!(
                "the shader reads an integer here, not {value:?}: write one, or \"{:#x}\" for the float's bits",
                (value as f32).to_bits()
            )),
            _ => literal.bits(32),
        };
        bits.map(|bits| bits as u32).map_err(|cause| format!("word {index}: {cause}"))
    };
    literals.iter().enumerate().map(word).collect()
}

fn spec_constants(given: &Pairs, module: &Module, warnings: &mut Vec<String>) -> Result<BTreeMap<u32, u64>, String> {
    let ids = module.section(Section::Globals).map(|inst| module.result(inst));
    let types: BTreeMap<_, _> = ids
        .filter_map(|id| Some((*module.decoration(id, Decoration::SpecId)?.first()?, module.value_type(id))))
        .collect();
    let mut values = BTreeMap::new();
    for &(id, literal) in &given.0 {
        let bits = match (types.get(&id), literal) {
            (None, _) => {
                warnings.push(format!("the shader has no specialization constant {id}"));
                continue;
            }
            (Some(&Type::Float { width }), Literal::Integer(value)) => Literal::Float(value as f64).bits(width),
            (Some(&Type::Float { width }), _) => literal.bits(width),
            (Some(ty), _) => match literal.without_point() {
                Literal::Float(value) => Err(format!("it is no float, so it cannot be {value:?}")),
                whole => whole.bits(if let Type::Int { width, .. } = ty { *width } else { 32 }),
            },
        };
        if values.insert(id, bits.map_err(|cause| format!("specialization constant {id}: {cause}"))?).is_some() {
            return Err(format!("specialization constant {id} is given twice"));
        }
    }
    Ok(values)
}

impl Literal {
    fn without_point(self) -> Self {
        match self {
            Self::Float(value) if value.fract() == 0.0 && value.abs() < 1e15 => Self::Integer(value as i64),
            other => other,
        }
    }

    fn bits(self, width: u32) -> Result<u64, String> {
        let all = mask(width.clamp(1, 64));
        let too_wide = |value: &dyn fmt::Debug| format!("{value:?} does not fit {width} bits");
        match self {
            Self::Integer(value) if (!i128::from(all / 2)..=all.into()).contains(&value.into()) => {
                Ok(value as u64 & all)
            }
            Self::Integer(value) => Err(too_wide(&value)),
            Self::Bits(bits) => (bits <= all).then_some(bits).ok_or_else(|| too_wide(&format_args!("{bits:#x}"))),
            Self::Float(value) => match width {
                16 if f16::from_f64(value).is_finite() => Ok(f16::from_f64(value).to_bits().into()),
                32 if (value as f32).is_finite() => Ok((value as f32).to_bits().into()),
                64 => Ok(value.to_bits()),
                _ => Err(too_wide(&value)),
            },
        }
    }
}

impl<'de> Deserialize<'de> for Literal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LiteralVisitor)
    }
}

struct LiteralVisitor;

impl Visitor<'_> for LiteralVisitor {
    type Value = Literal;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a number, true, false, or hexadecimal bits such as \"0x3f800000\"")
    }

    fn visit_bool<E: de::Error>(self, value: bool) -> Result<Literal, E> {
        Ok(Literal::Integer(value.into()))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Literal, E> {
        Ok(Literal::Integer(value))
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Literal, E> {
        Ok(value.try_into().map_or(Literal::Bits(value), Literal::Integer))
    }

    fn visit_f64<E: de::Error>(self, value: f64) -> Result<Literal, E> {
        Ok(Literal::Float(value))
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Literal, E> {
        let trimmed = text.trim();
        let literal = match trimmed.strip_prefix("0x").or_else(|| trimmed.strip_prefix("0X")) {
            Some(digits) => u64::from_str_radix(digits, 16).ok().map(Literal::Bits),
            // By JSON's rules, so that "00000010" is not taken for ten.
            None if !trimmed.starts_with('"') => serde_json::from_str(trimmed).ok(),
            None => None,
        };
        literal.ok_or_else(|| E::invalid_value(de::Unexpected::Str(text), &self))
    }
}

impl<'de> Deserialize<'de> for Pairs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Pairs {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object with a value for each SpecId, such as {\"0\": 64}")
    }

    fn visit_map<A: de::MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(pair) = map.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
