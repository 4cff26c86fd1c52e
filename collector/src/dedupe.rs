//! Which scenarios are worth storing: for each behaviour a few exact ones, and late ones only until then.

use evertest_store::Kept;

/// Counts the scenario in if it is worth storing.
pub fn admit(kept: &mut Kept, late: bool, bytes: u32, quota: u64) -> bool {
    if late {
        let wanted = kept.exact == 0 && kept.inexact < quota;
        kept.inexact += u64::from(wanted);
        return wanted;
    }
    // Past the quota the size must halve each time, so few more can come.
    let wanted = kept.exact < quota || bytes < kept.smallest / 2;
    if wanted {
        kept.smallest = if kept.exact == 0 { bytes } else { kept.smallest.min(bytes) };
        kept.exact += 1;
    }
    wanted
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(scenarios: &[(bool, u32)]) -> Vec<bool> {
        let mut kept = Kept::default();
        scenarios.iter().map(|&(late, bytes)| admit(&mut kept, late, bytes, 2)).collect()
    }

    #[test]
    fn keeps_the_quota_and_then_only_much_smaller_ones() {
        assert_eq!(admitted(&[(false, 900), (false, 1000), (false, 500), (false, 400)]), [true, true, false, true]);
    }

    #[test]
    fn late_captures_never_crowd_out_exact_ones() {
        assert_eq!(admitted(&[(true, 10), (true, 10), (true, 10), (false, 99)]), [true, true, false, true]);
        assert_eq!(admitted(&[(false, 99), (true, 10)]), [true, false]);
    }
}
