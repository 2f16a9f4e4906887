#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "db/io/output_file.hpp"
#include "db/report/plot.hpp"

namespace beambench::db {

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

    [[nodiscard]] std::string html() const;
    void write(const std::filesystem::path& path, Existing existing) const;

private:
    std::string html_;
};

}  // namespace beambench::db
