//! How busy the machine is.

use std::time::{Duration, Instant};

const SAMPLE: Duration = Duration::from_millis(300);
const MOST_SLOWDOWN: f32 = 20.0;

fn time_on_a_core() -> Option<Duration> {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").ok()?;
    statistics.split(' ').next()?.parse().ok().map(Duration::from_nanos)
}

/// How many times as long work takes now as it would with a core to itself. It is 1 where the system does not tell.
pub(crate) fn slowdown() -> f32 {
    let (started, Some(before)) = (Instant::now(), time_on_a_core().filter(|it| !it.is_zero())) else { return 1.0 };
    while started.elapsed() < SAMPLE {
        std::hint::spin_loop();
    }
    time_on_a_core().map_or(1.0, |after| ratio(started.elapsed(), after.saturating_sub(before)))
}

fn ratio(passed: Duration, worked: Duration) -> f32 {
    passed.div_duration_f32(worked).clamp(1.0, MOST_SLOWDOWN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_of_a_core_is_a_bounded_slowdown() {
        let ratios = [400, 300, 75, 0].map(|worked| ratio(SAMPLE, Duration::from_millis(worked)));
        assert_eq!(ratios, [1.0, 1.0, 4.0, MOST_SLOWDOWN]);
    }
}
