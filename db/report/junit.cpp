#include "db/report/junit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>

#include "beambench/errors.hpp"
#include "db/io/output_file.hpp"
#include "db/report/plot.hpp"

namespace beambench::db {

namespace {

/// Whether the file begins with <testsuites> or <testsuite>, after any byte-order mark, declaration and comment.
bool isJunit(const std::filesystem::path& path) {
    std::string start(4096, '\0');
    std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
    std::string_view rest = start;
    for (const auto& [opening, closing] : {std::pair{"\xEF\xBB", "\xBF"}, {"<?xml", "?>"}, {"<!--", "-->"}}) {
        if (const std::size_t end = rest.find(closing);
            rest.starts_with(opening) && end != std::string_view::npos) {
            rest.remove_prefix(end + std::string_view(closing).size());
        }
        rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    }
    return rest.starts_with("<testsuite");
}

std::string propertiesOf(const TestCase& test) {
    if (test.values.empty()) {
        return "";
    }
    std::string xml =
        fmt::format(R"(<properties><property name="device" value="{}"/>)", escapeMarkup(test.device));
    for (const auto& [name, value] : test.values) {
        xml += fmt::format(R"(<property name="{}" value="{}"/>)", escapeMarkup(name), value);
    }
    return xml + "</properties>";
}

}  // namespace

void writeJunit(const std::filesystem::path& path, std::string_view suite, std::span<const TestCase> cases) {
    using enum TestCase::Outcome;
    if (std::error_code absent; std::filesystem::is_regular_file(path, absent) &&
                                !std::filesystem::is_empty(path, absent) && !isJunit(path)) {
        throw InputError(path.string() + ": is not a JUnit file, and is not overwritten: choose another name");
    }
    std::string xml = fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" tests=\"{}\" "
        "failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
        escapeMarkup(suite), cases.size(), std::ranges::count(cases, Failed, &TestCase::outcome),
        std::ranges::count(cases, Skipped, &TestCase::outcome));
    for (const TestCase& test : cases) {
        xml += fmt::format(R"(<testcase classname="{}" name="{}" time="{:.3f}">)", escapeMarkup(test.group),
                           escapeMarkup(test.name), test.seconds);
        xml += propertiesOf(test);
        if (test.outcome != Passed) {
            xml += fmt::format(R"(<{} message="{}"/>)", test.outcome == Failed ? "failure" : "skipped",
                               escapeMarkup(test.message));
        }
        xml += "</testcase>\n";
    }
    writeText(path, Existing::Replace, xml + "</testsuite>\n</testsuites>\n");
}

}  // namespace beambench::db
