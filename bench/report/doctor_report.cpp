#include "bench/report/doctor_report.hpp"

#include <fmt/core.h>

#include <array>

namespace beambench::bench {

Report reportFindings(const std::vector<Finding>& findings) {
    Report report;
    std::string text;
    bool ok = true;
    for (const Finding& finding : findings) {
        const std::string_view verdict =
            std::array{"ok", "note", "problem"}.at(static_cast<std::size_t>(finding.verdict));
        report.add(finding.subject + "/verdict", verdict).add(finding.subject + "/found", finding.found);
        report.add(finding.subject + "/remedy", finding.remedy);
        text += fmt::format("{:<8}{:<16}{}\n", verdict, finding.subject, finding.found);
        text += finding.remedy.empty() ? "" : fmt::format("{:<24}-> {}\n", "", finding.remedy);
        ok = ok && finding.verdict != Finding::Verdict::Problem;
    }
    report.add("ok", ok).setText(text);
    if (!ok) {
        report.fail();
    }
    return report;
}

}  // namespace beambench::bench
