#include "bench/cli/report.hpp"

#include "bench/cli/commands.hpp"
#include "bench/support/log.hpp"

namespace beambench::cli {

int conclude(const Report& report, bool json) {
    report.print(json);
    for (const std::string& reason : report.reasons()) {
        bench::logError(reason);
    }
    return report.failed() ? kFailed : kDone;
}

}  // namespace beambench::cli
