// Strings as codes, bytes, digests and URLs.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <boost/algorithm/hex.hpp>

#include "model/functions/cache.hpp"
#include "model/functions/function.hpp"
#include "model/functions/regex.hpp"
#include "model/functions/unicode.hpp"
#include "model/numbers.hpp"
#include "model/text.hpp"

namespace tidemark {
namespace {

Value digest_of(std::string_view bytes, const EVP_MD* algorithm) {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_Digest(bytes.data(), bytes.size(), digest.data(), &size, algorithm, nullptr) == 0) {
    throw NotModelled("Tidemark does not model a digest that this system's OpenSSL lacks");
  }
  return Value::text(hex_text(std::string(digest.begin(), digest.begin() + size)));
}

template <const EVP_MD* (*algorithm)()>
Value digest(Args a) {
  return digest_of(a.text(0), algorithm());
}

Value sha2_digest(Args a) {
  switch (a.integer(1)) {
    case 224: return digest<EVP_sha224>(a);
    case 256: return digest<EVP_sha256>(a);
    case 384: return digest<EVP_sha384>(a);
    case 512: return digest<EVP_sha512>(a);
    default: throw QueryFailure(fmt::format("SHA2 takes 224, 256, 384 or 512 bits, not {}", a.integer(1)));
  }
}

Value hash_code(Args a) {
  if (a.type(0).is_text())
    return Value::integer(wrap_integer(std::abs(std::int64_t{java_hash(a.text(0))}), Type::Int));
  if (!a.type(0).is_integer())
    throw NotModelled("Tidemark does not model HASH_CODE of " + to_string(a.type(0)));
  return a.type(0).kind == Type::BigInt
             ? Value::integer(wrap_integer(a.integer(0) ^ a.integer(0) >> 32, Type::Int))
             : a[0];
}

Value to_hex(Args a) {
  if (a.type(0).is_integer())
    return Value::text(fmt::format("{:X}", static_cast<std::uint64_t>(a.integer(0))));
  return Value::text(upper_ascii(hex_text(a.text(0))));
}

/// As in Flink, the first of an odd number of digits gives a zero byte.
Value from_hex(Args a) {
  std::string digits(a.text(0));
  if (!std::ranges::all_of(digits, absl::ascii_isxdigit)) return {};
  if (digits.size() % 2 == 1) digits.replace(0, 1, "00");
  return Value::text(boost::algorithm::unhex(digits));
}

Value from_base64(Args a) {
  const std::string text(a.text(0));
  std::string bytes;
  if (std::ranges::any_of(text, absl::ascii_isspace) || !absl::Base64Unescape(text, &bytes)) {
    throw QueryFailure(fmt::format("{} is not Base64", quoted_excerpt(text)));
  }
  return Value::text(repair_utf8(bytes));
}

std::string charset_named(std::string_view name) {
  static constexpr std::array known{"UTF-8",      "UTF8",   "US-ASCII", "ASCII",
                                    "ISO-8859-1", "UTF-16", "UTF-16BE", "UTF-16LE"};
  std::string charset = upper_ascii(name);
  if (!std::ranges::contains(known, charset))
    throw NotModelled("Tidemark does not model the character set " + quoted_excerpt(name));
  return charset;
}

Value encode_text(Args a) {
  const std::string charset = charset_named(a.text(1));
  if (charset.ends_with('8') || a.text(0).empty()) return a[0];
  const auto text = icu::UnicodeString::fromUTF8(a.text(0));
  std::string bytes = charset == "UTF-16" ? "\xFE\xFF" : "";
  for (int i = 0; i < text.length(); ++i) {
    const std::array pair{static_cast<char>(text[i] >> 8U), static_cast<char>(text[i])};
    if (charset.starts_with("UTF-16")) {
      bytes.append({pair[charset == "UTF-16LE" ? 1 : 0], pair[charset == "UTF-16LE" ? 0 : 1]});
    } else if (!U16_IS_TRAIL(text[i])) {
      bytes += text[i] < (charset.ends_with("ASCII") ? 0x80 : 0x100) ? pair[1] : '?';
    }
  }
  return Value::text(bytes);
}

Value decode_bytes(Args a) {
  const icu::UnicodeString text(a.text(0).data(), static_cast<int>(a.text(0).size()),
                                charset_named(a.text(1)).c_str());
  std::string decoded;
  return Value::text(text.toUTF8String(decoded));
}

Value encode_url(Args a) {
  std::string encoded;
  for (const char c : a.text(0)) {
    if (absl::ascii_isalnum(c) || std::string_view(".-*_ ").contains(c)) {
      encoded += c == ' ' ? '+' : c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return Value::text(encoded);
}

Value decode_url(Args a) {
  std::string text(a.text(0));
  std::ranges::replace(text, '+', ' ');
  const std::optional<std::string> bytes = percent_decoded(text);
  return bytes ? Value::text(repair_utf8(*bytes)) : Value();
}

Value query_parameter(std::string_view query, std::string_view key) {
  const std::string padded = fmt::format("&{}&", query);
  const std::size_t at = padded.find(fmt::format("&{}=", key));
  if (at == std::string::npos) return {};
  const std::size_t start = at + key.size() + 2;
  return Value::text(padded.substr(start, padded.find('&', start) - start));
}

/// Java's URL class knows only a few protocols.
Value url_part(Args a) {
  static constexpr std::array parts{"PROTOCOL", "AUTHORITY", "USERINFO", "HOST",
                                    "FILE",     "PATH",      "QUERY",    "REF"};
  const auto url = compiled<Regex>(
      R"((?is)\A\s*(https?|ftp|file|mailto):(?://((?:([^/?#@]*)@)?(\[[^/?#]*\]|[^/?#:]*)(?::\d*)?)(?=[/?#]|\s*\z)|(?!//)))"
      R"((([^?#]*?)(?:\?([^#]*?))?)(?:#(.*?))?\s*\z)");
  const auto* part = std::ranges::find(parts, a.text(1));
  url->search(a.text(0));
  if (part == parts.end() || !url->next()) return {};
  const auto found = url->group(static_cast<int>(part - parts.begin()) + 1);
  if (a.size() == 3) return found && a.text(1) == "QUERY" ? query_parameter(*found, a.text(2)) : Value();
  if (!found) return a.text(1) == "HOST" ? Value::text("") : Value();
  return Value::text(a.text(1) == "PROTOCOL" ? lower_ascii(*found) : *found);
}

}  // namespace

Functions encoding_functions() {
  const Type string = Type::string();
  const Type bytes{Type::VarBinary, Type::unbounded};
  const auto digits = [](int count) { return Type{Type::Char, count}; };
  return {
      {"ASCII", "ASCII(s)", "The first byte, as a signed number, or 0 for an empty string.", "STRING",
       Type{Type::Int},
       [](Args a) {
         return Value::integer(a.text(0).empty() ? 0 : wrap_integer(a.text(0)[0], Type::TinyInt));
       }},
      {"CHR", "CHR(n)", "The character whose code is n modulo 256, or an empty string if n is negative.",
       "INTEGER", string,
       [](Args a) {
         return Value::text(a.integer(0) < 0 ? ""
                                             : character_with_code(static_cast<int>(a.integer(0) % 256)));
       }},
      {"BIN", "BIN(n)", "The binary digits of the number.", "INTEGER", string,
       [](Args a) { return Value::text(fmt::format("{:b}", static_cast<std::uint64_t>(a.integer(0)))); }},
      {"HEX", "HEX(x)", "The hexadecimal digits of a number, or of a string's bytes.", "INTEGER | STRING",
       string, to_hex},
      {"UNHEX", "UNHEX(s)", "The bytes that the hexadecimal digits stand for, or NULL.", "STRING", bytes,
       from_hex, or_bare_null},
      {"TO_BASE64", "TO_BASE64(s)", "The bytes in Base64.", "STRING | BYTES", string,
       [](Args a) { return Value::text(absl::Base64Escape(std::string(a.text(0)))); }},
      {"FROM_BASE64", "FROM_BASE64(s)",
       "The string that the Base64 stands for. Anything else stops the query.", "STRING | BYTES", string,
       from_base64},
      {"ENCODE", "ENCODE(s, charset)",
       "The bytes of s in UTF-8, UTF-16, UTF-16BE, UTF-16LE, ISO-8859-1 or US-ASCII.", "STRING STRING", bytes,
       encode_text},
      {"DECODE", "DECODE(bytes, charset)", "The opposite of ENCODE.", "BYTES STRING", string, decode_bytes},
      {"URL_ENCODE", "URL_ENCODE(s)", "Encoded as in an HTML form.", "STRING", string, encode_url,
       or_bare_null},
      {"URL_DECODE", "URL_DECODE(s)", "The opposite of URL_ENCODE, or NULL for a broken escape.", "STRING",
       string, decode_url, or_bare_null},
      {"PARSE_URL", "PARSE_URL(url, part [, key])",
       "The 'PROTOCOL', 'AUTHORITY', 'USERINFO', 'HOST', 'FILE', 'PATH', 'QUERY' or 'REF', or one key of the "
       "'QUERY'.",
       "STRING STRING STRING?", string, url_part},
      {"MD5", "MD5(s)", "The MD5 digest, in hexadecimal.", "STRING | BYTES", digits(32), digest<EVP_md5>},
      {"SHA1", "SHA1(s)", "The SHA-1 digest.", "STRING | BYTES", digits(40), digest<EVP_sha1>},
      {"SHA224", "SHA224(s)", "The SHA-224 digest.", "STRING | BYTES", digits(56), digest<EVP_sha224>},
      {"SHA256", "SHA256(s)", "The SHA-256 digest.", "STRING | BYTES", digits(64), digest<EVP_sha256>},
      {"SHA384", "SHA384(s)", "The SHA-384 digest.", "STRING | BYTES", digits(96), digest<EVP_sha384>},
      {"SHA512", "SHA512(s)", "The SHA-512 digest.", "STRING | BYTES", digits(128), digest<EVP_sha512>},
      {"SHA2", "SHA2(s, bits)", "The SHA-2 digest of 224, 256, 384 or 512 bits.",
       "STRING INTEGER | BYTES INTEGER", Type{Type::VarChar, 128}, sha2_digest},
      {"HASH_CODE", "HASH_CODE(x)", "Java's hash code of an integer, or its absolute value for a string.",
       "ANY", Type{Type::Int}, hash_code},
  };
}

}  // namespace tidemark
