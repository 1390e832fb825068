//! Implements what the four built-in tools share: typed arguments, and an answer from either sample or live data.

use std::marker::PhantomData;
use std::rc::Rc;

use futures::FutureExt;
use futures::future::{LocalBoxFuture, ready};
use rebound_base::time::{Timestamp, format_duration};
use rebound_core::config::{Effect, ToolMetadata, ToolSpec};
use rebound_core::tools::{Fallback, TextResult, Tool, ToolResult};
use rebound_llm::Arguments;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::live::{Lookup, Services};
use crate::typed_tool::{spec, typed};

/// The part in which one built-in tool differs from the others.
pub trait BuiltIn: 'static {
    /// The type that its arguments are read into, which also gives its schema.
    type Arguments: SampleArguments;
    /// The name by which the model calls it.
    const NAME: &'static str;
    /// The description that the model reads.
    const DESCRIPTION: &'static str;

    /// Gives what the tool says of itself, beyond that it reads and is steady, as all four do and are.
    fn metadata() -> ToolMetadata {
        Self::Arguments::metadata()
    }

    /// Answers from the sample tables.
    fn sample(arguments: &Self::Arguments, now: Timestamp) -> TextResult;
    /// Answers from a public service.
    async fn live(arguments: &Self::Arguments, lookup: &Lookup<'_>) -> TextResult;
}

/// The arguments of a built-in tool, which name something in a sample table.
pub trait SampleArguments: JsonSchema + DeserializeOwned {
    /// Says in words what the sample fallback cache holds.
    fn cached() -> String;
    /// Tells whether the sample fallback cache can answer these arguments.
    fn is_cached(&self) -> bool;
    /// Gives an argument's name, and a value for it that names something else.
    fn neighbour(&self) -> (&'static str, &'static str);
    /// Gives the metadata that every tool with these arguments starts from.
    fn metadata() -> ToolMetadata;

    /// Gives the table's own name for what is `written`, if the table knows it.
    fn known_value(_written: &str) -> Option<&'static str> {
        None
    }

    /// Gives an argument's name and the value that was probably meant, if that argument is one slip from a known one.
    fn near_miss(&self) -> Option<(&'static str, &'static str)> {
        None
    }
}

/// Makes a built-in tool that answers from `services`, or from the sample tables if there are none.
pub fn tool<T: BuiltIn>(services: Option<&Rc<Services>>) -> Rc<dyn Tool> {
    Rc::new(BuiltInTool::<T> { services: services.cloned(), tool: PhantomData })
}

struct BuiltInTool<T> {
    /// The live services. With `None`, the tool answers from the sample data.
    services: Option<Rc<Services>>,
    tool: PhantomData<T>,
}

impl<T: BuiltIn> BuiltInTool<T> {
    fn sampled(arguments: &T::Arguments, now: Timestamp, source: &str) -> Option<Fallback> {
        Some(Fallback { output: T::sample(arguments, now).ok()?, source: source.into() })
    }

    async fn last_good(&self, arguments: &T::Arguments, services: &Services) -> Option<Fallback> {
        let lookup = Lookup::offline(services);
        let output = T::live(arguments, &lookup).await.ok()?;
        Some(Fallback { output, source: format!("its last good value, {} old", format_duration(lookup.age())) })
    }
}

impl<T: BuiltIn> Tool for BuiltInTool<T> {
    fn spec(&self) -> ToolSpec {
        let metadata = ToolMetadata { effect: Effect::Reads, steady: true, ..T::metadata() };
        spec::<T::Arguments>(T::NAME, T::DESCRIPTION, metadata)
    }

    fn call<'a>(&'a self, arguments: &'a Arguments, now: Timestamp) -> LocalBoxFuture<'a, ToolResult> {
        match &self.services {
            Some(services) => {
                async { Ok(T::live(&typed(arguments)?, &Lookup::online(services)).await?.into()) }.boxed_local()
            }
            None => {
                ready(typed(arguments).and_then(|arguments| T::sample(&arguments, now)).map(Into::into)).boxed_local()
            }
        }
    }

    fn prefetch<'a>(&'a self, arguments: &'a Arguments, now: Timestamp) -> LocalBoxFuture<'a, Option<ToolResult>> {
        Box::pin(async move {
            self.services.as_ref()?;
            Some(self.call(arguments, now).await)
        })
    }

    fn fallback<'a>(&'a self, arguments: &'a Arguments, now: Timestamp) -> LocalBoxFuture<'a, Option<Fallback>> {
        Box::pin(async move {
            let arguments: T::Arguments = typed(arguments).ok()?;
            match &self.services {
                Some(services) => self
                    .last_good(&arguments, services)
                    .await
                    .or_else(|| Self::sampled(&arguments, now, "the sample table, not live data")),
                None => Self::sampled(&arguments, now, "the fallback cache").filter(|_| arguments.is_cached()),
            }
        })
    }

    fn cached(&self) -> Option<String> {
        self.services.is_none().then(T::Arguments::cached)
    }

    fn known_value(&self, written: &str) -> Option<String> {
        T::Arguments::known_value(written).map(str::to_owned)
    }

    fn neighbour(&self, arguments: &Arguments) -> Option<Arguments> {
        let (name, other) = typed::<T::Arguments>(arguments).ok()?.neighbour();
        let mut arguments = arguments.clone();
        arguments.insert(name.into(), other.into());
        Some(arguments)
    }

    /// With live data, a name that is close to one of ours may be another real place.
    fn near_miss(&self, arguments: &Arguments) -> Option<(&'static str, &'static str)> {
        typed::<T::Arguments>(arguments).ok().filter(|_| self.services.is_none())?.near_miss()
    }
}
