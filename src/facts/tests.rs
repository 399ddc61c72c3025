use super::{Datum, Facts, Refused};
use crate::ir::{Id, Op};
use crate::proto::{self, fact::Fact};
use crate::testing::Case;

const MODULE: &str = "
    OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0 | OpMemberDecorate %B 1 Offset 8 | %B = OpTypeStruct %float %v2int
    %buffer = OpVariable %ptr_Uniform_B Uniform | OpDecorate %buffer DescriptorSet 0 | OpDecorate %buffer Binding 1
    %left = OpVariable %ptr_Uniform_B Uniform | OpDecorate %left DescriptorSet 0 | OpDecorate %left Binding 2
    %right = OpVariable %ptr_Uniform_B Uniform | OpDecorate %right DescriptorSet 0 | OpDecorate %right Binding 2
    %a = OpUndef %int | %b = OpUndef %int | %t = OpUndef %int | %r = OpUndef %int | %n = OpUndef %int
    %f = OpUndef %float | %g = OpUndef %float | %u = OpUndef %v2int | %v = OpUndef %v2int
    %p = OpUndef %arr2_v2int | %q = OpUndef %arr2_v2int | %x = OpUndef %arr20_int | %y = OpUndef %arr20_int
    %local = OpCopyObject %int %int_7 | %pointer = OpCopyObject %ptr_Uniform_B %buffer";

fn add(facts: &mut Facts, case: &Case, fact: Fact) -> Result<(), Refused> {
    facts.add(case.module(), &proto::Fact { fact: Some(fact) })
}

fn synonym(a: Id, path: &[u32], b: Id) -> Fact {
    let describe = |id: Id, path: &[u32]| Some(proto::DataDescriptor { object: id.0, index: path.to_vec() });
    Fact::DataSynonymFact(proto::FactDataSynonym { data1: describe(a, path), data2: describe(b, &[]) })
}

fn uniform(binding: u32, path: &[u32], words: &[u32]) -> Fact {
    let descriptor = proto::UniformBufferElementDescriptor { descriptor_set: 0, binding, index: path.to_vec() };
    let constant_word = words.to_vec();
    Fact::ConstantUniformFact(proto::FactConstantUniform {
        uniform_buffer_element_descriptor: Some(descriptor),
        constant_word,
    })
}

#[test]
fn facts_that_cannot_hold_are_refused_with_their_cause() {
    let (case, mut facts) = (Case::new(MODULE), Facts::default());
    let [a, b, f, u, main, buffer] = ["a", "b", "f", "u", "main", "buffer"].map(|name| case.id(name));
    let irrelevant = |id: Id| Fact::IdIsIrrelevant(proto::FactIdIsIrrelevant { result_id: id.0 });
    let pointee = |id: Id| Fact::PointeeValueIsIrrelevantFact(proto::FactPointeeValueIsIrrelevant { pointer_id: id.0 });
    let livesafe = |id: Id| Fact::FunctionIsLivesafeFact(proto::FactFunctionIsLivesafe { function_id: id.0 });
    let sum = proto::FactIdEquation { lhs_id: a.0, opcode: Op::IAdd as u32, rhs_id: vec![a.0] };
    add(&mut facts, &case, synonym(u, &[0], a)).unwrap();
    add(&mut facts, &case, irrelevant(b)).unwrap();
    for (fact, why) in [
        (Fact::DataSynonymFact(Default::default()), Refused::Incomplete),
        (Fact::BlockIsDeadFact(proto::FactBlockIsDead { block_id: a.0 }), Refused::NotABlock(a.0)),
        (Fact::IdEquationFact(sum), Refused::OperandCount { opcode: Op::IAdd as u32, operands: 1 }),
        (livesafe(a), Refused::NotAFunction(a.0)),
        (livesafe(main), Refused::EntryPoint(main.0)),
        (pointee(f), Refused::NotAPointer(f.0)),
        (irrelevant(buffer), Refused::Pointer(buffer.0)),
        (irrelevant(a), Refused::HasSynonyms(a.0)),
        (synonym(Id(u32::MAX), &[], a), Refused::NotAValue(u32::MAX)),
        (synonym(a, &[], b), Refused::Irrelevant(b.0)),
        (synonym(u, &[2], a), Refused::NoSuchElement(u.0, vec![2])),
        (synonym(u, &[], a), Refused::TypesDiffer(u.0, a.0)),
        (uniform(0, &[0], &[0]), Refused::NoUniform { set: 0, binding: 0 }),
        (uniform(2, &[0], &[0]), Refused::AliasedUniform { set: 0, binding: 2 }),
        (uniform(1, &[1], &[0]), Refused::NotANumber(buffer.0, vec![1])),
        (uniform(1, &[0], &[]), Refused::WordCount { found: 0, needed: 1 }),
        (uniform(1, &[0], &[f32::NAN.to_bits()]), Refused::NotFinite),
    ] {
        assert_eq!(add(&mut facts, &case, fact), Err(why));
    }
}

#[test]
fn a_uniform_leads_to_its_constant() {
    let (case, mut facts) = (Case::new(MODULE), Facts::default());
    add(&mut facts, &case, uniform(1, &[1, 1], &[7])).unwrap();
    let found = facts.uniform(&facts.uniforms()[0].descriptor).unwrap();
    assert_eq!((found.variable, found.constant(case.module())), (case.id("buffer"), Some(case.id("int_7"))));
}

#[test]
fn the_values_of_a_dead_block_are_irrelevant_but_not_its_pointers() {
    let (case, mut facts) = (Case::new(MODULE), Facts::default());
    facts.mark_dead(case.id("entry"));
    let verdicts = ["local", "pointer", "entry", "a"].map(|name| facts.is_irrelevant(case.module(), case.id(name)));
    assert_eq!(verdicts, [true, false, false, false]);
}

#[test]
fn equal_arrays_have_equal_leading_and_last_elements() {
    let (case, mut facts) = (Case::new(MODULE), Facts::default());
    let (x, y) = (case.id("x"), case.id("y"));
    assert!(!facts.are_synonyms(x, x));
    facts.add_synonym(case.module(), x, y);
    let equal = (0..20).filter(|&index| facts.are_synonyms(Datum::new(x, &[index]), Datum::new(y, &[index])));
    assert_eq!(equal.collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 19]);
    assert_eq!(facts.ids_with_synonyms(), [x, y]);
}

#[test]
fn two_steps_of_arithmetic_give_a_synonym_exactly_when_they_cancel() {
    let case = Case::new(MODULE);
    let (m, [a, b, t, r, n]) = (case.module(), ["a", "b", "t", "r", "n"].map(|name| case.id(name)));
    let forms = |[x, y]: [Id; 2]| [(Op::IAdd, [x, y]), (Op::IAdd, [y, x]), (Op::ISub, [x, y]), (Op::ISub, [y, x])];
    for inner in forms([a, b]) {
        for outer in [forms([t, a]), forms([t, b])].concat() {
            let (mut facts, mut values) = (Facts::default(), std::collections::BTreeMap::from([(a, 100), (b, 7)]));
            for (result, (op, [x, y])) in [(t, inner), (r, outer)] {
                facts.add_equation(m, result, op, &[x, y]);
                values.insert(result, if op == Op::IAdd { values[&x] + values[&y] } else { values[&x] - values[&y] });
            }
            facts.add_equation(m, n, Op::SNegate, &[r]);
            for id in [a, b] {
                assert_eq!(facts.are_synonyms(r, id), values[&r] == values[&id], "{inner:?} {outer:?}");
                assert_eq!(facts.are_synonyms(n, id), -values[&r] == values[&id], "{inner:?} {outer:?}");
            }
        }
    }
}

#[test]
fn conversions_become_equal_when_their_operands_do() {
    let (case, mut facts) = (Case::new(MODULE), Facts::default());
    let (m, [a, b, f, g]) = (case.module(), ["a", "b", "f", "g"].map(|name| case.id(name)));
    facts.add_equation(m, f, Op::ConvertSToF, &[a]);
    for (op, is_equal) in [(Op::ConvertSToF, true), (Op::ConvertUToF, false)] {
        let mut facts = facts.clone();
        facts.add_equation(m, g, op, &[b]);
        assert!(!facts.are_synonyms(f, g));
        facts.add_synonym(m, a, b);
        assert_eq!(facts.are_synonyms(f, g), is_equal);
    }
}

#[test]
fn the_closure_reaches_nested_composites_within_its_limit() {
    let (case, mut facts) = (Case::new(MODULE), Facts::default());
    let (m, [a, b, p, q]) = (case.module(), ["a", "b", "p", "q"].map(|name| case.id(name)));
    for path in [[0, 0], [0, 1], [1, 0], [1, 1]] {
        facts.compute_closure(m, 1);
        facts.add_synonym(m, Datum::new(p, &path), Datum::new(q, &path));
    }
    for limit in [1, 100] {
        facts.compute_closure(m, limit);
        assert!(!facts.are_synonyms(p, q), "a closure runs only after a union");
    }
    facts.add_synonym(m, a, b);
    facts.compute_closure(m, 2);
    assert!(facts.are_synonyms(p, q));
}

#[test]
fn facts_about_deleted_ids_are_passed_over() {
    let (mut case, mut facts) = (Case::new(MODULE), Facts::default());
    let [a, b, f, g, u, v] = ["a", "b", "f", "g", "u", "v"].map(|name| case.id(name));
    facts.add_equation(case.module(), f, Op::ConvertSToF, &[a]);
    facts.add_equation(case.module(), g, Op::ConvertSToF, &[b]);
    (0..2).for_each(|lane| facts.add_synonym(case.module(), Datum::new(u, &[lane]), Datum::new(v, &[lane])));
    for inst in [case.inst("f"), case.inst("u")] {
        case.cx.edit().ir.remove(inst);
    }
    facts.add_synonym(case.module(), a, b);
    facts.compute_closure(case.module(), 100);
    assert!(facts.are_synonyms(a, b) && !facts.are_synonyms(f, g) && !facts.are_synonyms(u, v));
}
