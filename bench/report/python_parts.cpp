#include "bench/report/python_parts.hpp"

namespace beambench::bench {
namespace {

std::optional<PythonParts>& offeredParts() {
    static std::optional<PythonParts> parts;
    return parts;
}

}  // namespace

void offerPythonParts(PythonParts parts) {
    offeredParts() = std::move(parts);
}

const PythonParts& pythonParts(const PythonNeed& need) {
    const std::optional<PythonParts>& parts = offeredParts();
    if (!parts) {
        throw NeedsPython(need);
    }
    return *parts;
}

}  // namespace beambench::bench
