#include "db/report/page.hpp"

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>
#include <fmt/core.h>

namespace beambench::db {
namespace {

constexpr std::string_view kStyle =
    "body{font:15px sans-serif;max-width:1000px;margin:2em auto;color:#222}svg{max-width:100%;height:auto}"
    "table{border-collapse:collapse;margin:1em 0}td,th{border:1px solid #ccc;padding:2px 8px;text-align:left}"
    ".good{background:#cdeee2}.bad{background:#f8cfb0;font-weight:bold}.open{background:#f6efb4}";

std::string_view classOf(std::string_view cell) {
    if (cell == "pass") {
        return " class=good";
    }
    if (cell == "fail") {
        return " class=bad";
    }
    return cell == "incomplete" || cell == "not tested" ? " class=open" : "";
}

std::string inBase64(const std::string& bytes) {
    namespace iterators = boost::archive::iterators;
    using Digits = iterators::base64_from_binary<iterators::transform_width<std::string::const_iterator, 6, 8>>;
    return std::string(Digits(bytes.begin()), Digits(bytes.end())).append((3 - (bytes.size() % 3)) % 3, '=');
}

}  // namespace

Picture readPicture(const std::filesystem::path& file) {
    constexpr std::size_t kLargest = std::size_t{16} << 20;
    return pictureFrom(file, readText(file, kLargest));
}

Picture pictureFrom(const std::filesystem::path& file, std::string content) {
    Picture picture{.name = file.filename().string(), .content = std::move(content)};
    if (picture.content.starts_with("\x89PNG")) {
        picture.mediaType = "image/png";
    } else if (picture.content.starts_with("\xFF\xD8\xFF")) {
        picture.mediaType = "image/jpeg";
    } else if (picture.content.find("<svg") < picture.content.find("<html")) {
        picture.mediaType = "image/svg+xml";
    } else {
        throw InputError(file.string() + ": is not a picture in PNG, JPEG or SVG");
    }
    return picture;
}

Page::Page(std::string_view title)
    : html_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><title>{0}</title>"
                        "<style>{1}</style></head>\n<body><h1>{0}</h1>\n",
                        escapeMarkup(title), kStyle)) {}

void Page::addHeading(std::string_view text) {
    html_ += fmt::format("<h2>{}</h2>\n", escapeMarkup(text));
}

void Page::addText(std::string_view text) {
    html_ += fmt::format("<p>{}</p>\n", escapeMarkup(text));
}

void Page::addTable(const std::vector<std::vector<std::string>>& rows, std::string_view label) {
    html_ +=
        label.empty() ? "<table>\n" : fmt::format("<details><summary>{}</summary><table>\n", escapeMarkup(label));
    for (const std::vector<std::string>& row : rows) {
        html_ += "<tr>";
        for (const std::string& cell : row) {
            html_ += fmt::format("<{0}{1}>{2}</{0}>", &row == rows.data() ? "th" : "td", classOf(cell),
                                 escapeMarkup(cell));
        }
        html_ += "</tr>\n";
    }
    html_ += label.empty() ? "</table>\n" : "</table></details>\n";
}

void Page::addPicture(const Picture& picture) {
    html_ += fmt::format(
        "<figure><img style=\"max-width:100%\" alt=\"{0}\" "
        "src=\"data:{1};base64,{2}\"><figcaption>{0}</figcaption></figure>\n",
        escapeMarkup(picture.name), escapeMarkup(picture.mediaType), inBase64(picture.content));
}

void Page::addEntry(std::string_view about, std::string_view text) {
    html_ += fmt::format("<p style=\"white-space:pre-wrap\"><small style=\"color:#666\">{}</small><br>{}</p>\n",
                         escapeMarkup(about), escapeMarkup(text));
}

std::string Page::html() const {
    return html_ + "</body></html>\n";
}

void Page::write(const std::filesystem::path& path, Existing existing) const {
    writeText(path, existing, html());
}

}  // namespace beambench::db
