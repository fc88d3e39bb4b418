//! The names that settings have in a config.
#![cfg(feature = "serde")]

use serde_json::{from_value, json};
use voxver_eval::{Costs, Normalisation, ScoreLayout, TrialLayout};

#[test]
fn costs_take_defaults_and_reject_unknown_keys() {
    let costs: Costs = from_value(json!({ "p_target": 0.05 })).unwrap();
    assert_eq!(costs, Costs { p_target: 0.05, miss: 1.0, false_alarm: 1.0 });
    assert!(from_value::<Costs>(json!({ "prior": 0.05 })).is_err());
}

#[test]
fn normalisation_parses_from_name_or_table() {
    let parse_normalisation = |value| from_value::<Normalisation>(value).ok();
    assert_eq!(parse_normalisation(json!("zt")), Some(Normalisation::Zt));
    let adaptive_s_norm = Normalisation::AdaptiveS { top: 9 };
    assert_eq!(parse_normalisation(json!({ "adaptive-s": { "top": 9 } })), Some(adaptive_s_norm));
    assert_eq!(parse_normalisation(json!({ "adaptive-s": { "top": 9, "k": 9 } })), None);
}

#[test]
fn layout_names_match_serialised_form() {
    for (name, layout) in ScoreLayout::NAMES {
        assert_eq!(json!(layout), name);
    }
    for (name, layout) in TrialLayout::NAMES {
        assert_eq!(json!(layout), name);
    }
}
