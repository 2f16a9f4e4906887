#pragma once

// ONNX models, which like calibrations are only ever added. For each role, the newest that is valid wins.

#include "db/sqlite/calibrations.hpp"

namespace beambench::db {

inline constexpr std::int64_t kBuiltinModel = 0;
inline constexpr std::int64_t kNoModel = -1;

struct ModelEntry {
    std::int64_t id = 0;
    std::string created;
    std::string role;
    std::string file;
    std::string tag;
    std::string author;
    std::string comment;
    bool emulated = false;
    std::string validFrom;
    std::optional<std::string> validUntil;
};

/// A run used the model from this fill on.
struct ModelUse {
    std::int64_t firstFill = 0;
    std::int64_t model = 0;
};

class Models {
public:
    explicit Models(Database& database) : connection_(database.connection()) {}

    /// Stores the model, and returns its id. Throws InputError for a model that is never valid.
    std::int64_t add(const ModelEntry& entry, std::string onnx);

    [[nodiscard]] std::optional<ModelEntry> inForce(std::string_view role, const Validity& validity);
    /// All models, oldest first.
    [[nodiscard]] std::vector<ModelEntry> all();
    /// The model's ONNX file. Throws InputError if there is no model with that id.
    [[nodiscard]] std::string onnxOf(std::int64_t id);

    void addUses(std::uint32_t run, std::uint32_t crate, std::span<const ModelUse> uses);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
