//! Connects a control to the value that it shows and changes, wherever that value is kept.

use std::sync::Arc;

use leptos::prelude::*;

/// A getter and a setter for one value. A view that reads it is drawn again when the value changes.
#[derive(Clone)]
pub struct Binding<T> {
    get: Arc<dyn Fn() -> T + Send + Sync>,
    set: Arc<dyn Fn(T) + Send + Sync>,
}

/// Makes a binding from a getter and a setter.
pub fn bind<T>(get: impl Fn() -> T + Send + Sync + 'static, set: impl Fn(T) + Send + Sync + 'static) -> Binding<T> {
    Binding { get: Arc::new(get), set: Arc::new(set) }
}

impl<T: Clone + 'static> Binding<T> {
    /// Reads the value, and subscribes the running view or effect to it.
    pub fn get(&self) -> T {
        (self.get)()
    }

    /// Replaces the value.
    pub fn set(&self, value: T) {
        (self.set)(value);
    }

    /// Changes a copy of the value and writes it back, without subscribing to it.
    pub fn update(&self, change: impl FnOnce(&mut T)) {
        let mut value = untrack(|| self.get());
        change(&mut value);
        self.set(value);
    }

    /// Derives a binding that reads this value through `read`, and writes changes back through `write`.
    pub fn map<U>(
        &self,
        read: impl Fn(T) -> U + Send + Sync + 'static,
        write: impl Fn(&mut T, U) + Send + Sync + 'static,
    ) -> Binding<U> {
        let (reader, writer) = (self.clone(), self.clone());
        bind(move || read(reader.get()), move |part| writer.update(|whole| write(whole, part)))
    }

    /// Derives a binding to one field of this value.
    pub fn field<U: Clone + 'static>(&self, field: fn(&mut T) -> &mut U) -> Binding<U> {
        self.map(move |mut whole| field(&mut whole).clone(), move |whole, part| *field(whole) = part)
    }
}

impl<T: Clone + Send + Sync + 'static> Binding<T> {
    /// Makes a binding that owns its value. It lasts as long as any closure holds it, so work that outlives a view may
    /// still set it.
    pub fn new(value: T) -> Self {
        let writer = ArcRwSignal::new(value);
        let reader = writer.clone();
        bind(move || reader.get(), move |value| writer.set(value))
    }
}

impl<T: Clone + PartialEq + Send + Sync + 'static> Binding<T> {
    /// Binds the value's position in `values`, as a `select` wants it. It reads as `otherwise` while it is not among
    /// them.
    pub fn position_in(&self, values: Vec<T>, otherwise: usize) -> Binding<usize> {
        let known = values.clone();
        self.map(
            move |value| known.iter().position(|it| *it == value).unwrap_or(otherwise),
            move |value, position| values.get(position).map_or((), |chosen| value.clone_from(chosen)),
        )
    }
}

impl<T: Clone + PartialEq + Send + Sync + 'static> Binding<Vec<T>> {
    /// Binds whether the list contains `item`, as a `switch` wants it.
    pub fn contains(&self, item: T) -> Binding<bool> {
        let wanted = item.clone();
        self.map(
            move |items| items.contains(&wanted),
            move |items, is_in: bool| {
                items.retain(|it| *it != item);
                items.extend(is_in.then(|| item.clone()));
            },
        )
    }
}

impl<T: Clone + Send + Sync + 'static> Binding<Vec<T>> {
    /// Binds the item at `position`. `absent` is read for a moment after the item is removed, until its controls are
    /// gone too.
    pub fn item(&self, position: usize, absent: T) -> Binding<T> {
        self.map(
            move |items| items.get(position).unwrap_or(&absent).clone(),
            move |items, value| {
                if let Some(item) = items.get_mut(position) {
                    *item = value;
                }
            },
        )
    }
}
