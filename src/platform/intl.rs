//! Uses the time zone, locale and Unicode tables that every browser already has. Shipping our own would add 200 KB to
//! the download.

use chrono::FixedOffset;
use js_sys::{Date, JsString, Object, Reflect};
use rebound_base::time::Timestamp;
use wasm_bindgen::prelude::*;

// js-sys does not catch the error for an unknown zone.
#[wasm_bindgen]
extern "C" {
    type JsDate;

    #[wasm_bindgen(method, catch, js_name = toLocaleTimeString)]
    fn written(this: &JsDate, locale: &str, options: &Object) -> Result<String, JsValue>;
}

fn date(time: Timestamp) -> Date {
    Date::new(&(time.0 as f64).into())
}

/// Gives an IANA zone's offset at that time, or `None` if the browser knows no such zone.
pub fn utc_offset(zone: &str, at: Timestamp) -> Option<FixedOffset> {
    let options = Object::new();
    for (name, value) in [("timeZone", zone), ("timeZoneName", "longOffset")] {
        Reflect::set(&options, &name.into(), &value.into()).ok()?;
    }
    match date(at).unchecked_into::<JsDate>().written("en", &options).ok()?.split_once("GMT")? {
        (_, "") => FixedOffset::east_opt(0),
        (_, offset) => offset.parse().ok(),
    }
}

/// Gives the text in Unicode's NFD, in which accents are apart from their letters.
pub fn decomposed(text: &str) -> String {
    JsString::from(text).normalize("NFD").into()
}

/// Gives the time of day as the user's locale writes it.
pub fn time_of(time: Timestamp) -> String {
    date(time).to_locale_time_string("default").into()
}

/// Gives "Today", or the date as the user's locale writes it.
pub fn day_of(time: Timestamp) -> String {
    let written = |date: Date| String::from(date.to_locale_date_string("default", &JsValue::UNDEFINED));
    let day = written(date(time));
    match day {
        _ if date(time).get_time().is_nan() => "Undated".into(),
        day if day == written(Date::new_0()) => "Today".into(),
        day => day,
    }
}
