//! Recognises secrets in a text by their shape, or by the name that they stand under.
//!
//! Nothing is a secret only because it looks random, since order numbers, hashes and UUIDs look random too.

use std::ops::Range;

use crate::text::tail;

/// These are the starts of each issuer's keys, with the fewest characters that follow them.
const PREFIXES: [(&[&str], usize); 8] = [
    // OpenAI, Anthropic, xAI, Groq, Hugging Face, Perplexity, Replicate, NVIDIA, Tavily and LangSmith.
    (&["sk-", "xai-", "gsk_", "hf_", "pplx-", "r8_", "nvapi-", "tvly-", "lsv2_"], 16),
    // Google, DigitalOcean, Databricks, Vault, Doppler and Supabase.
    (&["AIza", "GOCSPX-", "ya29.", "dop_v1_", "doo_v1_", "dapi", "hvs.", "dp.pt.", "dp.st.", "sb_secret_", "sbp_"], 24),
    // GitHub and GitLab.
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "glrt-", "gldt-"], 16),
    // Stripe, Shopify and Square. Stripe's publishable `pk_` keys and its object ids are not secret.
    (&["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_", "shpat_", "shpss_", "sq0atp-", "sq0csp-"], 10),
    // Slack.
    (&["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxe-", "xapp-"], 16),
    // npm, PyPI and Docker Hub.
    (&["npm_", "pypi-", "dckr_pat_"], 24),
    // SendGrid, Atlassian, Linear, Notion, Grafana, Postman and age.
    (&["SG.", "ATATT3", "lin_api_", "ntn_", "glsa_", "PMAK-", "AGE-SECRET-KEY-"], 30),
    // Amazon Bedrock.
    (&["ABSK"], 100),
];
/// A value under a name with one of these endings is secret whatever it looks like. The endings are written in lower
/// case, without gaps.
const PASSWORD_NAMES: &[&str] = &["password", "passwd", "passphrase", "pwd"];
/// A value under a name with one of these endings is secret unless it is a plain word.
const KEY_NAMES: &[&str] = &[
    "secret", "apikey", "accesskey", "secretkey", "privatekey", "accountkey", "subscriptionkey", "accesstoken",
    "refreshtoken", "authtoken", "apitoken", "sessiontoken", "securitytoken",
];
/// A token whose name has one of these words marks a place in a list or a request, and grants nothing.
const NOT_CREDENTIALS: &[&str] =
    &["page", "next", "continuation", "cursor", "sync", "idempotency", "client", "request"];
/// These parameters of a URL hold a secret if their value looks random.
const QUERY_NAMES: &[&str] = &["key", "sig", "signature", "xamzsignature", "auth", "appid"];
/// A secret needs this many bytes to be sought everywhere, since a shorter text could be part of any other.
pub const MIN_DISTINCTIVE_LENGTH: usize = 8;
/// Letters alone count as a word up to this length.
const MAX_WORD_LENGTH: usize = 12;
const MAX_NAME_LENGTH: usize = 64;
const MAX_PASSWORD_LENGTH: usize = 256;
/// A run of key characters this long counts as random. That also keeps the search linear, since it is never read twice.
const SURELY_RANDOM: usize = 200;

/// Tells whether `value` can be sought in any text. A word such as "postgres", which is a common password, cannot.
pub fn is_distinctive(value: &str) -> bool {
    let is_word = value.len() <= MAX_WORD_LENGTH && value.chars().skip(1).all(|c| c.is_ascii_lowercase());
    value.len() >= MIN_DISTINCTIVE_LENGTH && !is_word
}

/// Finds the byte ranges of the secrets in `text`, in order. `name` is that of the field whose value it is, if any.
pub fn find_secrets(name: &str, text: &str) -> Vec<Range<usize>> {
    if is_named_secret(name, text) {
        return vec![Range { start: 0, end: text.len() }];
    }
    let (mut found, mut position) = (Vec::new(), 0);
    while let Some(word) = next_word(text, position) {
        let secret = private_key(text, &word)
            .or_else(|| issued_key(text, &word))
            .or_else(|| in_url(text, &word))
            .or_else(|| after_scheme(text, &word))
            .or_else(|| after_name(text, &word));
        position = secret.as_ref().map_or(word.end, |secret| secret.end.max(word.end));
        found.extend(secret);
    }
    found
}

/// Tells whether `value` is a secret because it is that of a field called `name`.
fn is_named_secret(name: &str, value: &str) -> bool {
    let name = normalized_name(name);
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if value.is_empty() || is_placeholder(value) {
        false
    } else if ends_in(PASSWORD_NAMES) {
        // PWD is also the working folder, and a form's errors are sentences under the names of its fields.
        let is_sentence = value.contains(' ') && !value.contains(|c: char| c.is_ascii_digit());
        !(is_sentence && !name.ends_with("phrase") || name.ends_with("pwd") && value.starts_with('/'))
    } else if value.contains(char::is_whitespace) {
        false
    } else if ends_in(KEY_NAMES) {
        is_distinctive(value)
    } else {
        name.ends_with("token") && !NOT_CREDENTIALS.iter().any(|word| name.contains(word)) && looks_random(value, 20)
    }
}

/// Counts the bytes at the start of `text` that are an escape such as `\n` or `%20`, whose letters belong to no word.
pub fn escape_length(text: &[u8]) -> usize {
    match text {
        [b'\\', b'n' | b'r' | b't', ..] => 2,
        [b'\\', b'u', b'0', b'0', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 6,
        [b'%', b'2' | b'3', low, ..] if low.is_ascii_hexdigit() => 3,
        _ => 0,
    }
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Gives the longest start of `text` whose characters all fit.
fn leading(text: &str, fits: impl Fn(char) -> bool) -> &str {
    text.split(|c| !fits(c)).next().unwrap_or_default()
}

fn next_word(text: &str, mut start: usize) -> Option<Range<usize>> {
    while !is_in_word(char::from(*text.as_bytes().get(start)?)) {
        start += escape_length(text.as_bytes().get(start..)?).max(1);
    }
    Some(start..start + leading(tail(text, start), is_in_word).len())
}

/// Writes a name in lower case and without its gaps, so that `API_KEY` equals `apiKey`. Only its end is kept.
fn normalized_name(name: &str) -> String {
    let end = name.as_bytes().get(name.len().saturating_sub(MAX_NAME_LENGTH)..).unwrap_or_default();
    end.iter().filter(|byte| byte.is_ascii_alphanumeric()).map(|byte| char::from(byte.to_ascii_lowercase())).collect()
}

/// Tells whether `value` only stands for a secret, as `${PASSWORD}`, `<your key>`, `****` and our own marks do.
fn is_placeholder(value: &str) -> bool {
    let is_variable =
        value.strip_prefix('$').is_some_and(|name| name.chars().all(|c| c.is_ascii_uppercase() || c == '_'));
    is_variable
        || ["${", "$(", "{", "<", "[", "%s"].iter().any(|opening| value.starts_with(opening))
        || value.chars().all(|c| matches!(c, '*' | '•' | '.' | '…'))
        || matches!(value, "null" | "None" | "true" | "false" | "string")
}

/// Tells whether `value` has at least `shortest` characters, and among them a stretch that is neither a word nor a
/// number.
fn looks_random(value: &str, shortest: usize) -> bool {
    let is_mixed = |part: &str| {
        let classes = [u8::is_ascii_digit, u8::is_ascii_lowercase, u8::is_ascii_uppercase];
        // The first letter is left out, since a word may start with a capital.
        let kinds = classes.iter().filter(|class| part.as_bytes().iter().skip(1).any(class)).count();
        part.len() >= 20 || (part.len() >= 8 && kinds > 1)
    };
    value.len() >= SURELY_RANDOM
        || (value.len() >= shortest && value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_mixed))
}

/// Finds a private key's PEM block from its first line to its last, or as much of it as there is.
fn private_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    const DASHES: &str = "-----";
    text.get(word.clone())?.strip_suffix("-----BEGIN")?;
    let label = leading(tail(text, word.end), |c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == ' ');
    let body = tail(text, word.end + label.len()).strip_prefix(DASHES).filter(|_| label.contains("PRIVATE KEY"))?;
    let (start, body_start) = (word.end - "-----BEGIN".len(), text.len() - body.len());
    let inside = body.split(DASHES).next()?;
    let closing = format!("{DASHES}END{label}{DASHES}");
    if tail(body, inside.len()).starts_with(&closing) {
        return Some(start..body_start + inside.len() + closing.len());
    }
    let encoded = leading(inside, |c| c.is_ascii_alphanumeric() || "+/=\\\r\n".contains(c)).trim_end_matches('\\');
    (encoded.len() >= 16).then_some(start..body_start + encoded.trim_end().len())
}

/// Finds a key whose first characters name its issuer, or a JSON Web Token.
fn issued_key(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let (rest, key) = (tail(text, word.start), text.get(word.clone())?);
    let dotted = || leading(rest, |c| is_in_word(c) || c == '.').trim_end_matches('.');
    let is_aws = key.len() == 20
        && ["AKIA", "ASIA", "ABIA", "ACCA"].iter().any(|prefix| key.starts_with(prefix))
        && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    let key = if is_aws {
        key
    } else if key.starts_with("eyJ") && key.len() >= 12 && tail(text, word.end).starts_with(".ey") {
        dotted()
    } else {
        let (prefix, fewest) = PREFIXES.iter().find_map(|(prefixes, fewest)| {
            let first = rest.as_bytes().first();
            Some((prefixes.iter().find(|it| it.as_bytes().first() == first && rest.starts_with(**it))?, *fewest))
        })?;
        let key = match *prefix {
            "ABSK" => leading(rest, |c| c.is_ascii_alphanumeric() || "+/=".contains(c)),
            _ if prefix.ends_with('.') => dotted(),
            _ => key,
        };
        looks_random(key.strip_prefix(prefix)?, fewest).then_some(key)?
    };
    Some(word.start..word.start + key.len())
}

/// Finds the password of `scheme://user:password@host`, or the path of a webhook, which is all that it takes to post
/// there.
fn in_url(text: &str, scheme: &Range<usize>) -> Option<Range<usize>> {
    let after = tail(text, scheme.end).strip_prefix(':')?;
    let address = after.strip_prefix("//").or_else(|| after.strip_prefix(r"\/\/"))?;
    let webhooks = ["hooks.slack.com/services/", "discord.com/api/webhooks/"];
    if let Some(path) = webhooks.iter().find_map(|webhook| address.strip_prefix(webhook)) {
        let (start, secret) = (text.len() - path.len(), leading(path, |c| is_in_word(c) || c == '/'));
        return looks_random(secret, 20).then_some(start..start + secret.len());
    }
    let user = leading(address, |c| c.is_ascii_graphic() && !":/?#\"'\\<>[".contains(c));
    let rest = tail(address, user.len()).strip_prefix(':')?;
    let start = text.len() - rest.len();
    let near = rest.get(..rest.floor_char_boundary(MAX_PASSWORD_LENGTH))?;
    let rest = leading(near, |c| !c.is_whitespace() && !"\"\\<>".contains(c));
    let after_digits = rest.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_port = after_digits.len() < rest.len() && after_digits.starts_with(['/', '?', '#', ',', ';', '|', '\'']);
    // A password that nobody escaped may hold an @ itself, so it runs to the last one before the path.
    let first = rest.find('@').filter(|_| !is_port)?;
    let password = rest.get(..first + leading(tail(rest, first), |c| !"/?,;'".contains(c)).rfind('@')?)?;
    (!is_placeholder(password)).then_some(start..start + password.len())
}

/// Finds the credentials of `Bearer …` or `Authorization: Basic …`.
fn after_scheme(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let scheme = text.get(word.clone())?;
    let is_bearer = scheme.eq_ignore_ascii_case("bearer");
    if !is_bearer && !matches!(scheme, "Basic" | "Token" | "token") {
        return None;
    }
    let value = tail(text, word.end).strip_prefix(' ')?.trim_start_matches(' ');
    let credentials = leading(value, |c| is_in_word(c) || ".~+/=|:".contains(c)).trim_end_matches(['.', ':']);
    let before = text.get(..word.start)?.trim_end_matches([' ', ':', '=', '"', '\'', '\\']);
    let is_in_header = normalized_name(before).ends_with("authorization");
    let has_digit = credentials.contains(|c: char| c.is_ascii_digit());
    let is_secret = match is_in_header {
        true => is_distinctive(credentials),
        false => is_bearer && (looks_random(credentials, 12) || (has_digit && credentials.len() >= 16)),
    };
    let start = text.len() - value.len();
    is_secret.then_some(start..start + credentials.len())
}

/// Finds the value of `name=value`, `name: value` or `"name": "value"`, if the name is that of a secret.
fn after_name(text: &str, word: &Range<usize>) -> Option<Range<usize>> {
    let after = tail(text, word.end).trim_start_matches(['\\', '"', '\'']);
    let assigned = after.trim_start_matches(' ').strip_prefix([':', '='])?;
    let (name, opened) = (text.get(word.clone())?, assigned.trim_start_matches(' '));
    let is_setting = after.starts_with('=') && opened.len() == assigned.len();
    let before = text.get(..word.start)?;
    let is_in_query = is_setting && ["?", "&", "&amp;", r"\u0026"].iter().any(|it| before.ends_with(it));
    let (start, value) = match quoted(opened) {
        Some((offset, value)) => (text.len() - opened.len() + offset, value),
        None => (text.len() - opened.len(), unquoted(name, opened, is_setting)?),
    };
    let is_query_key = is_in_query
        && (QUERY_NAMES.contains(&normalized_name(name).as_str()) || name == "token")
        && looks_random(value, 10)
        && !is_placeholder(value);
    (is_query_key || is_named_secret(name, value)).then_some(start..start + value.len())
}

/// Gives what stands between the quotes that `text` starts with, after its offset. In JSON inside JSON, the quotes are
/// escaped.
fn quoted(text: &str) -> Option<(usize, &str)> {
    let backslashes = leading(text, |c| c == '\\').len();
    let quote = tail(text, backslashes).chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let inside = tail(text, backslashes + 1);
    let is_closing = |(end, _): &(usize, char)| {
        inside.as_bytes().iter().take(*end).rev().take_while(|byte| **byte == b'\\').count() == backslashes
    };
    let on_its_line = inside.char_indices().take(4096).take_while(|(_, c)| *c != '\n');
    let (end, _) = on_its_line.filter(|(_, c)| *c == quote).find(is_closing)?;
    Some((backslashes + 1, inside.get(..end - backslashes)?))
}

/// Gives the bare value that `text` starts with. Outside a setting such as `A=b`, one with no digit is more likely
/// prose or code.
fn unquoted<'a>(name: &str, text: &'a str, is_setting: bool) -> Option<&'a str> {
    let is_password = PASSWORD_NAMES.iter().any(|ending| normalized_name(name).ends_with(ending));
    let value = if is_password {
        let near = text.get(..text.floor_char_boundary(MAX_PASSWORD_LENGTH))?;
        let ends = if is_setting { "\"'`\\,()&;" } else { "\"'`\\,()" };
        leading(near, |c| !c.is_whitespace() && !ends.contains(c))
    } else {
        let length = leading(text, |c| is_in_word(c) || ".~+/%".contains(c)).len();
        text.get(..length + leading(tail(text, length), |c| c == '=').len())?
    };
    let value = value.trim_end_matches('.');
    (is_setting || (value.len() >= 6 && value.contains(|c: char| c.is_ascii_digit()))).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_s_name_decides_how_secret_its_value_must_look() {
        let random = "q7Zk2Lm9Xw4Rt8Vb3Nc6";
        for (name, value, expected) in [
            ("DB_PASSWORD", "tiger", true),
            ("password", "${PASSWORD}", false),
            ("password", "must not be empty", false),
            ("passphrase", "correct horse battery", true),
            ("PWD", "/home/ann", false),
            ("apiKey", random, true),
            ("apiKey", "missing", false),
            ("token", random, true),
            ("nextPageToken", random, false),
            ("order", random, false),
        ] {
            assert_eq!(is_named_secret(name, value), expected, "{name}: {value}");
        }
    }

    #[test]
    fn only_a_long_value_that_is_no_plain_word_is_distinctive() {
        assert_eq!(["hunter2", "postgres", "Postgres", "hunter22"].map(is_distinctive), [false, false, false, true]);
    }

    #[test]
    fn the_ranges_cover_each_secret_and_nothing_else() {
        assert_eq!(find_secrets("", "pwd=abc ftp://a:bc@d"), [4..7, 16..18]);
    }
}
