//! The test shaders, against the hashes that lavapipe prints for them.

use super::support::run;
use crate::exec::{Data, Ending, Results};
use crate::ir::Module;

fn results(name: &str) -> Results {
    let module = Module::read(&std::fs::read(format!("testdata/shaders/{name}.spv")).unwrap()).unwrap();
    let Ending::Finished(results) = run(&module, Data::default()) else { panic!("{name} did not finish") };
    results
}

#[test]
fn compute_shaders_give_a_drivers_hash() {
    let hashes = [
        ("atomic_histogram", "c487e956676bddc5"),
        ("bitfield_toolbox", "1d239c337f751bbf"),
        ("bitonic_sort", "405cc1105559d567"),
        ("bouncing_particles", "ef8b073461afe801"),
        ("byte_string_hash", "34095602a7b1ff27"),
        ("bytecode_machine", "046684f4f50733de"),
        ("collatz_records", "12340e0d829a27f5"),
        ("double_polynomial", "e1c37c9d4ac5c7a0"),
        ("edit_distance", "53ffcf72a9f4665d"),
        ("insertion_sort", "2855fc7eded090cd"),
        ("int64_modular_power", "ac27c47e1b5b463f"),
        ("matrix_chain", "eee65ef1ecc9a808"),
        ("specialized_filter", "30693ae24e09a0c3"),
        ("texture_pyramid", "24b36dae0e7159a5"),
    ];
    for (name, hash) in hashes {
        let results = results(&format!("{name}.comp"));
        assert_eq!((results.doubt(), results.hash().to_string()), (None, hash.into()), "{name}");
    }
}

#[test]
fn fragment_shaders_leave_no_pixel_open() {
    for name in ["discard_rings", "fixed_point_julia", "segment_digits", "voronoi_cells"] {
        let census = results(&format!("{name}.frag")).census();
        assert_eq!(census.determined + census.ranged, 1024, "{name}");
    }
}
