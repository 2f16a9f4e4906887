#pragma once

// The operations that are written in Python. They exist only in a process that has imported the package.

#include <memory>

#include "beambench/backend.hpp"
#include "bench/api/histogram.hpp"
#include "bench/report/report.hpp"
#include "bench/support/python.hpp"
#include "db/export/table_pieces.hpp"

namespace beambench::bench {

/// A ROOT file that is being written.
class RootFile {
public:
    RootFile() = default;
    RootFile(const RootFile&) = delete;
    RootFile& operator=(const RootFile&) = delete;
    virtual ~RootFile() = default;

    /// Adds rows to the tree of the piece's table.
    virtual void extend(db::TablePiece piece) = 0;
    virtual void add(const Histogram& histogram) = 0;
    virtual void addText(const std::string& name, const std::string& text) = 0;
    virtual void close() = 0;
};

struct PythonParts {
    std::function<std::unique_ptr<RootFile>(const std::filesystem::path&)> createRootFile;
    /// Times the package's engines beside the same engines in C++, for that many seconds each.
    std::function<Report(double seconds, Backend backend)> measureSpeed;
};

/// The package calls this once, as it is imported.
void offerPythonParts(PythonParts parts);

/// Throws NeedsPython if the package has not been imported. Call it before the work has changed anything.
[[nodiscard]] const PythonParts& pythonParts(const PythonNeed& need);

inline constexpr PythonNeed kRootWriter{"writing a ROOT file", "uproot", "[root]"};

}  // namespace beambench::bench
