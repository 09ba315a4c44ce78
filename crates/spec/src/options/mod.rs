//! The options of a run. They are grouped here, and flat on the command line and in JSON.

mod input;
mod method;
mod output;
mod shape;
mod stroke;
mod take;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use self::input::*;
pub use self::method::*;
pub use self::output::*;
pub use self::shape::*;
pub use self::stroke::*;
pub use self::take::*;
use crate::{Failure, FailureKind};

#[derive(Clone, Debug, Default, PartialEq, clap::Args, Serialize, Deserialize, ToSchema)]
pub struct Options {
    #[command(flatten, next_help_heading = "Method")]
    #[serde(flatten)]
    pub method: MethodOptions,
    #[command(flatten, next_help_heading = "Input")]
    #[serde(flatten)]
    pub input: InputOptions,
    #[command(flatten, next_help_heading = "Video")]
    #[serde(flatten)]
    pub take: TakeOptions,
    #[command(flatten, next_help_heading = "Output")]
    #[serde(flatten)]
    pub output: OutputOptions,
}

impl Options {
    /// Reads and validates a client's options. Unknown names are refused with the nearest known one.
    pub fn from_json(given: &Map<String, Value>) -> Result<Self, Failure> {
        let mut given = given.clone();
        given.values_mut().for_each(drop_zero_fractions);
        let known = Self::default().to_json();
        for (name, value) in &given {
            if !known.contains_key(name) {
                let nearest = known.keys().min_by_key(|known| strsim::osa_distance(name, known));
                let nearest = nearest.expect("there are options");
                return Err(invalid(format!("unknown option `{name}`; did you mean `{nearest}`?")));
            }
            // Serde's errors lose the field's name under `flatten`, so each is tried alone.
            serde_json::from_value::<Self>(serde_json::json!({ name: value })).map_err(
                |cause| {
                    let cause = cause.to_string().replace("a sequence", "a list in [ ]");
                    invalid(format!("option `{name}`: {cause}"))
                },
            )?;
        }
        let options = Self::deserialize(&given).map_err(|cause| invalid(cause.to_string()))?;
        options.validate()?;
        Ok(options)
    }

    /// Every option by name, unset ones as `null`.
    pub fn to_json(&self) -> Map<String, Value> {
        match serde_json::to_value(self) {
            Ok(Value::Object(options)) => options,
            _ => unreachable!("options are a struct of plain values"),
        }
    }

    pub fn validate(&self) -> Result<(), Failure> {
        self.method.validate()?;
        self.input.validate()?;
        self.take.validate()?;
        self.output.validate()
    }
}

/// JSON has one kind of number, and many programs write a whole one as `2.0`.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Object(entries) => entries.values_mut().for_each(drop_zero_fractions),
        _ => {
            if let Some(number) =
                value.as_f64().filter(|&number| f64::from(number as i32) == number)
            {
                *value = (number as i32).into();
            }
        }
    }
}

fn invalid(message: impl Into<String>) -> Failure {
    FailureKind::InvalidOptions.because(message)
}

#[cfg(test)]
mod tests {
    use clap::Parser;
    use serde_json::json;

    use super::*;

    #[derive(Parser)]
    struct Flags {
        #[command(flatten)]
        options: Options,
    }

    fn read(options: Value) -> Result<Options, Failure> {
        Options::from_json(options.as_object().unwrap())
    }

    #[test]
    fn flags_and_json_have_the_same_defaults() {
        assert_eq!(Flags::parse_from(["hullcut"]).options, Options::default());
        assert_eq!(read(json!({})).unwrap(), Options::default());
        assert_eq!(Options::from_json(&Options::default().to_json()), Ok(Options::default()));
    }

    #[test]
    fn flags_and_json_spell_the_same_options() {
        let flags = "hullcut --key-views 4 --floor 0,0,1,-2 --volume -1,-1,0,1,1,2 --without depth";
        let json = json!({
            "key_views": 4.0,
            "floor": {"up": [0, 0, 1], "height": -2},
            "volume": {"min": [-1, -1, 0], "max": [1, 1, 2]},
            "without": ["depth"],
        });
        assert_eq!(Flags::parse_from(flags.split(' ')).options, read(json).unwrap());
    }

    #[test]
    fn mistakes_are_refused_by_name() {
        let refusal = |options| read(options).unwrap_err().message;
        assert!(refusal(json!({"methd": "em"})).contains("did you mean `method`"));
        assert!(refusal(json!({"method": "sam"})).starts_with("option `method`: unknown variant"));
        assert!(refusal(json!({"floor": "0,0,1,0"})).contains(r#"such as {"up": "#));
        assert!(refusal(json!({"export": "coco"})).ends_with("expected a list in [ ]"));
        assert!(refusal(json!({"samples": 3})).contains("`samples` must be"));
    }
}
