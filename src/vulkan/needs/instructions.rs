//! What single instructions need, beyond the capabilities that the module declares for them.

use spirv::{ImageFormat, ImageOperands, Scope};

use super::list::Needs;
use crate::exec::entry::Entry;
use crate::exec::format::{Channel, Format};
use crate::ir::{Id, Inst, Op, StorageClass, Type, grammar, opcodes};
use crate::vulkan::stage::ShaderStage;

impl Needs {
    pub(super) fn instruction(&mut self, entry: &Entry, stage: ShaderStage, inst: Inst, is_executed: bool) {
        let module = entry.module;
        let name = grammar::lookup(module.opcode(inst)).map_or("", |known| known.opname);
        self.fast_math_decoration(module, inst);
        match module.op(inst) {
            // 06267, 06268
            Op::ReadClockKHR => self.feature(match entry.constants.value(module.operand(inst, 0), &[]) {
                Some(scope) if scope == Scope::Subgroup as u32 => "shaderSubgroupClock",
                _ => "shaderDeviceClock",
            }),
            // 10977 to 10979
            Op::FmaKHR => {
                if let Type::Float { width } = module.ty(module.lanes(module.result_type(inst)).0) {
                    self.feature(&format!("shaderFmaFloat{width}"));
                }
            }
            // 10824
            Op::BitCount | Op::BitReverse | Op::BitFieldInsert | Op::BitFieldSExtract | Op::BitFieldUExtract
                if !matches!(lane_type(entry, module.operand(inst, 0)), Type::Int { width: 32, .. }) =>
            {
                self.refuse(format!("Op{name} on other widths than 32 bits, which needs maintenance9"));
            }
            Op::ImageWrite => {
                self.texel_write(entry, inst, is_executed);
                self.texel_offsets(entry, inst, name);
            }
            op if opcodes::is_atomic(op) || name.starts_with("AtomicF") => self.atomic(entry, inst),
            _ if name.starts_with("GroupNonUniform") => self.subgroup(entry, stage, inst, name),
            _ if name.starts_with("Image") => self.texel_offsets(entry, inst, name),
            _ => {}
        }
    }

    /// 06278, 06279, 06284 to 06288, and 06335 to 06339.
    fn atomic(&mut self, entry: &Entry, inst: Inst) {
        let module = entry.module;
        let Some((class, pointee)) = module.pointer(module.operand(inst, 0)) else { return };
        let memory = match class {
            StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => "Shared",
            StorageClass::Image => "Image",
            _ => "Buffer",
        };
        let operation = match module.op(inst) {
            Op::AtomicFAddEXT => "AtomicAdd",
            Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
            _ => "Atomics",
        };
        match module.ty(pointee) {
            Type::Int { width: 64, .. } => self.feature(&format!("shader{memory}Int64Atomics")),
            Type::Float { width } => self.feature(&format!("shader{memory}Float{width}{operation}")),
            _ => {}
        }
    }

    /// 06275 to 06277, 06342, 06343 and 09566.
    fn subgroup(&mut self, entry: &Entry, stage: ShaderStage, inst: Inst, name: &str) {
        let (module, op) = (entry.module, entry.module.op(inst));
        self.subgroups_in(stage);
        let is_extended =
            |id| matches!(lane_type(entry, id), Type::Int { width: 8 | 16 | 64, .. } | Type::Float { width: 16 });
        let mut values = module.id_operands(inst).map(|(_, id)| id).chain([module.result(inst)]);
        self.feature_if(values.any(is_extended), "shaderSubgroupExtendedTypes");
        let broadcasts = matches!(op, Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast);
        self.feature_if(broadcasts && !module.is_constant(module.operand(inst, 2)), "subgroupBroadcastDynamicId");
        let has_quads = matches!(stage, ShaderStage::Fragment | ShaderStage::Compute);
        self.feature_if(name.contains("Quad") && !has_quads, "subgroupQuadOperationsInAllStages");
        let is_clustered = op == Op::GroupNonUniformRotateKHR && module.operands(inst).len() > 3;
        self.feature_if(is_clustered, "shaderSubgroupRotateClustered");
    }

    pub(super) fn subgroups_in(&mut self, stage: ShaderStage) {
        self.offer(format!("subgroup operations in {stage:?} shaders"), &format!("subgroupSupportedStages.{stage:?}"));
    }

    /// 06376, 06377, 06435, 06436 and 10213.
    fn texel_offsets(&mut self, entry: &Entry, inst: Inst, name: &str) {
        let module = entry.module;
        // The mask is an image instruction's first operand that is no id.
        let words = module.operands(inst);
        let at = module.id_operands(inst).enumerate().take_while(|(nth, (index, _))| nth == index).count();
        let Some(mask) = words.get(at).map(|bits| ImageOperands::from_bits_retain(*bits)) else { return };
        let gathers = name.contains("Gather");
        if mask.contains(ImageOperands::OFFSET) && !gathers {
            self.refuse("the image operand Offset outside a gather, which needs maintenance8");
        }
        if !mask.intersects(ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS) {
            return;
        }
        let earlier = [(ImageOperands::BIAS, 1), (ImageOperands::LOD, 1), (ImageOperands::GRAD, 2)];
        let skipped: usize = earlier.iter().filter(|(bit, _)| mask.contains(*bit)).map(|(_, words)| words).sum();
        let offset = module.operand(inst, at + 1 + skipped);
        let (least, most) = if gathers {
            ("minTexelGatherOffset", "maxTexelGatherOffset")
        } else {
            ("minTexelOffset", "maxTexelOffset")
        };
        // A scalar answers for any path, and a vector for any that starts with one of its lanes.
        let values = (0..4).flat_map(|i| [0, 1].map(|j| entry.constants.value(offset, &[i, j]))).flatten();
        let unused = if let Type::Int { width: width @ ..32, .. } = lane_type(entry, offset) { 32 - width } else { 0 };
        for value in values.map(|bits| bits.cast_signed().wrapping_shl(unused).wrapping_shr(unused)) {
            self.limit(if value < 0 { least } else { most }, value);
        }
    }

    /// 07112, and `VUID-vkCmdDispatch-OpImageWrite-08795` for an image whose format the runner chooses.
    fn texel_write(&mut self, entry: &Entry, inst: Inst, is_executed: bool) {
        let module = entry.module;
        let image = module.type_of(module.operand(inst, 0)).and_then(|ty| module.def(ty));
        let format = image.and_then(|ty| ImageFormat::from_u32(module.operand(ty, 6).0)).and_then(Format::declared);
        let channels = match format {
            Some(Format { channel: Channel::PackedFloat, .. }) => 3,
            Some(Format { channel: Channel::PackedUnorm | Channel::PackedUint, .. }) => 4,
            Some(format) => format.channels,
            None if is_executed => 4,
            None => 1,
        };
        if module.type_of(module.operand(inst, 2)).is_some_and(|ty| (module.lanes(ty).1 as usize) < channels) {
            self.refuse(format!("writing fewer than its {channels} channels to an image"));
        }
    }
}

/// The type of a value, or of its components.
fn lane_type<'module>(entry: &Entry<'module>, value: Id) -> Type<'module> {
    entry.module.type_of(value).map_or(Type::Absent, |ty| entry.module.ty(entry.module.lanes(ty).0))
}
