//! The EM against the paper's equations, written out the slow way.

use rand::{RngExt, SeedableRng};

use super::*;

const BINS: usize = 6;
const REGIONS: usize = 2;

/// A third of the samples are foreground and favour the low bins; one in ten is out of each view.
fn scene(views: usize, samples: usize, seed: u64) -> (Vec<Observations>, Vec<f32>) {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let mut view = |_| {
        let mut slot = |sample| {
            let bin = random.random_range(0..if sample % 3 == 0 { 2 } else { BINS });
            let seen = random.random_range(0..REGIONS) * BINS + bin;
            (if random.random_bool(0.1) { REGIONS * BINS } else { seen }) as u16
        };
        let slots = (0..samples).map(&mut slot).collect();
        let mut interior: Vec<f64> = (0..BINS).map(|_| random.random_range(1.0..2.0)).collect();
        normalise(&mut interior);
        let known_background = (0..REGIONS * BINS).map(|slot| (slot % BINS) as f64 * 3.0).collect();
        Observations { slots, interior, known_background }
    };
    let observations = (0..views).map(&mut view).collect();
    (observations, (0..samples).map(|_| random.random_range(-2.0..2.0)).collect())
}

/// Eq. 32 with Eq. 18, as plain products: the foreground first, then each view's background.
fn direct_posterior(em: &Em, sample: usize) -> Vec<f64> {
    let Parameters { foreground, backgrounds, foreground_share, background_shares } =
        &em.parameters;
    let likelihood = |label: Option<usize>| -> f64 {
        let of_view = |(index, view): (usize, &Observations)| {
            let slot = usize::from(view.slots[sample]);
            let interior = view.interior[slot % BINS];
            match label {
                _ if slot == REGIONS * BINS => 1.0,
                None => (1.0 - STRAY_CHANCE) * foreground[slot % BINS] + STRAY_CHANCE * interior,
                Some(culprit) if culprit == index => backgrounds[index][slot],
                Some(_) => interior,
            }
        };
        em.views.iter().enumerate().map(of_view).product()
    };
    let mut joint =
        vec![foreground_share * likelihood(None) * f64::from(em.prior_log_odds[sample]).exp()];
    joint.extend((0..em.views.len()).map(|view| background_shares[view] * likelihood(Some(view))));
    normalise(&mut joint);
    joint
}

#[test]
fn the_posterior_equals_equations_16_and_32() {
    let (views, depth_terms) = scene(5, 300, 1);
    for priors in [vec![0.0; 300], depth_terms] {
        let mut em = Em::new(&views, &priors, &[1.0 / 6.0; 300]);
        em.iterate();
        em.iterate();
        for (sample, posterior) in em.posteriors.iter().enumerate() {
            let expected = direct_posterior(&em, sample);
            assert!((f64::from(posterior.x) - expected[0]).abs() < 1e-5);
            for (view, observations) in views.iter().enumerate() {
                let hypothesis = em.tables[view][usize::from(observations.slots[sample])].y;
                assert!((f64::from(posterior.y * hypothesis) - expected[view + 1]).abs() < 1e-5);
            }
        }
    }
}

#[test]
fn the_background_update_adds_the_known_background_once_per_bin() {
    let (views, priors) = scene(3, 200, 2);
    let mut em = Em::new(&views, &priors, &[0.25; 200]);
    em.iterate();
    let mut expected: Vec<f64> =
        views[1].known_background.iter().map(|k| k + PSEUDO_COUNT).collect();
    for (sample, &slot) in views[1].slots.iter().enumerate() {
        if let Some(count) = expected.get_mut(usize::from(slot)) {
            *count += direct_posterior(&em, sample)[2];
        }
    }
    expected.chunks_mut(BINS).for_each(normalise);
    em.maximise();
    for (found, expected) in em.parameters.backgrounds[1].iter().zip(expected) {
        assert!((found - expected).abs() < 1e-5);
    }
}

#[test]
fn the_objective_never_falls() {
    for seed in 0..20 {
        let (views, priors) = scene(2 + seed as usize % 7, 500, seed);
        let mut em = Em::new(&views, &priors, &[0.2; 500]);
        let objectives: Vec<f64> = (0..15).map(|_| em.iterate()).collect();
        assert!(objectives.windows(2).all(|pair| pair[1] >= pair[0] - 1e-3), "{objectives:?}");
        assert!(objectives[14] > objectives[0] + 1.0);
    }
}

#[test]
fn a_hundred_and_twenty_eight_views_do_not_underflow() {
    let (views, _) = scene(128, 600, 3);
    let mut em = Em::new(&views, &[0.0; 600], &[0.1; 600]);
    em.converge(20);
    for (sample, chance) in em.foreground_chances().into_iter().enumerate() {
        assert!((chance - f32::from(sample % 3 == 0)).abs() < 0.01, "sample {sample}: {chance}");
    }
}

#[test]
fn resumed_models_label_new_samples_without_an_iteration() {
    let [(before, _), (now, _)] = [(600, 4), (300, 5)].map(|(count, seed)| scene(40, count, seed));
    let mut em = Em::new(&before, &[0.0; 600], &[0.1; 600]);
    em.converge(20);
    let chances = Em::resume(&now, &[0.0; 300], em.into_parameters()).foreground_chances();
    for (sample, chance) in chances.into_iter().enumerate() {
        assert_eq!(chance > 0.5, sample % 3 == 0, "sample {sample}: {chance}");
    }
}
