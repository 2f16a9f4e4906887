#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/output_file.hpp"
#include "db/report/plot.hpp"

namespace beambench::db {

/// A picture's file, which a browser can show.
struct Picture {
    std::string name;
    std::string mediaType;  ///< such as image/png
    std::string content;
};

/// Reads a PNG, JPEG or SVG file of up to 16 MiB. Throws InputError.
[[nodiscard]] Picture readPicture(const std::filesystem::path& file);
/// The same for the bytes of such a file.
[[nodiscard]] Picture pictureFrom(const std::filesystem::path& file, std::string content);

/// An HTML page that needs no other file. All text is escaped, so none of it can become markup.
class Page {
public:
    explicit Page(std::string_view title);

    void addHeading(std::string_view text);
    void addText(std::string_view text);
    /// The first row is the header. Cells that say pass, fail or the like are coloured. With a label, the table is
    /// folded away under it.
    void addTable(const std::vector<std::vector<std::string>>& rows, std::string_view label = "");
    void addPlot(const Plot& plot) { html_ += toSvg(plot); }
    /// A browser runs no script of a picture that is included in this way.
    void addPicture(const Picture& picture);
    /// Adds a line about who wrote a text and when, and then the text with its line breaks.
    void addEntry(std::string_view about, std::string_view text);

    [[nodiscard]] std::string html() const;
    void write(const std::filesystem::path& path, Existing existing) const;

private:
    std::string html_;
};

}  // namespace beambench::db
