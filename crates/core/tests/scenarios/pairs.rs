use rebound_eval::trials::paired_comparison::PairedComparison;
use rebound_harness::stage::assert_has;

fn paired(pairs: usize, only_first: usize, only_second: usize) -> PairedComparison {
    PairedComparison { pairs, only_first, only_second }
}

#[test]
fn the_chance_is_that_of_a_fair_coin() {
    // 2 × (1 + 12 + 66) ÷ 2¹².
    assert!((paired(40, 10, 2).chance() - 158.0 / 4096.0).abs() < 1e-12);
    assert_eq!([paired(9, 0, 0).chance(), paired(9, 3, 3).chance()], [1.0, 1.0]);
    assert!((0.04..0.05).contains(&paired(10_000, 5100, 4900).chance()));
}

#[test]
fn a_difference_is_only_called_real_beyond_chance() {
    let sentence = |it: PairedComparison| it.sentence("A", "B").unwrap();
    assert_has(&sentence(paired(20, 0, 6)), &["B beats A", "6 of 20 pairs", "more than chance"]);
    assert_has(&sentence(paired(20, 4, 2)), &["A leads B", "within chance", "About 214 more runs"]);
    assert_has(&sentence(paired(20, 2, 2)), &["each won 2", "within chance"]);
    assert_has(&sentence(paired(20, 0, 0)), &["agreed"]);
    assert_eq!(paired(0, 0, 0).sentence("A", "B"), None);
}

#[test]
fn a_fall_is_real_from_five_lost_pairs_and_a_rise_never_is() {
    assert_eq!(
        [paired(30, 4, 0), paired(30, 5, 0), paired(30, 0, 9)].map(PairedComparison::has_second_really_fallen),
        [false, true, false]
    );
}
