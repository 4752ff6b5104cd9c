// Whole files, and standard output. Every failure is a BadInput that names the file and the cause.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "model/errors.hpp"
#include "model/scanner.hpp"

namespace tidemark {

constexpr std::size_t max_text_size = std::size_t{1} << 30;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view not_utf8 =
    "the text is not UTF-8; save the file as UTF-8, or convert it with iconv";

/// How many of the bytes, from the first, are valid UTF-8.
std::size_t utf8_prefix(std::string_view bytes);

std::string read_bytes(const std::filesystem::path& file);
/// The file as UTF-8, without a byte-order mark.
std::string read_text(const std::filesystem::path& file);

/// Replaces the file whole or not at all, and makes its folder if need be.
void write_text(const std::filesystem::path& file, std::string_view text);

/// Throws if writing `output` would replace `input`.
void require_apart(const std::filesystem::path& output, const std::filesystem::path& input);

/// False if it fails, with the cause in errno.
bool write_all(int descriptor, std::string_view text);

/// Whoever read standard output has stopped, as `head` does. That is no error.
struct OutputClosed : std::exception {};

/// Writes to standard output, which is buffered. Throws OutputClosed, or BadInput if the disk is full.
void print(std::string_view text);
void flush_output();
/// Writes a line to standard error, after all that was printed.
void note(std::string_view line);

/// The folder that holds adapters/, profiles/ and scenarios/: the checkout, or share/tidemark once installed.
std::filesystem::path data_folder();

BadInput file_error(const std::filesystem::path& file, const std::string& message, Position where = {});

/// The position of byte number `offset`. Columns count characters.
Position position_at(std::string_view text, std::size_t offset);
/// The reverse. A column past the end of its line is that end.
std::size_t offset_at(std::string_view text, Position where);

/// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

/// The start of somebody's text, on one line and safe for a terminal.
std::string excerpt(std::string_view text, std::size_t limit = 120);

std::vector<std::string_view> split(std::string_view text, std::string_view separator);

}  // namespace tidemark
