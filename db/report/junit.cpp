#include "db/report/junit.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "db/io/output_file.hpp"
#include "db/report/plot.hpp"

namespace beambench::db {

void writeJunit(const std::filesystem::path& path, std::string_view suite, std::span<const TestCase> cases) {
    using enum TestCase::Outcome;
    std::string xml = fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"{}\" tests=\"{}\" "
        "failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
        escapeMarkup(suite), cases.size(), std::ranges::count(cases, Failed, &TestCase::outcome),
        std::ranges::count(cases, Skipped, &TestCase::outcome));
    for (const TestCase& test : cases) {
        xml += fmt::format(R"(<testcase classname="{}" name="{}" time="{:.3f}">)", escapeMarkup(test.group),
                           escapeMarkup(test.name), test.seconds);
        if (test.outcome != Passed) {
            xml += fmt::format(R"(<{} message="{}"/>)", test.outcome == Failed ? "failure" : "skipped",
                               escapeMarkup(test.message));
        }
        xml += "</testcase>\n";
    }
    writeText(path, Existing::Replace, xml + "</testsuite>\n</testsuites>\n");
}

}  // namespace beambench::db
