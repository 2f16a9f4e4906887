#pragma once

// Calibrations come in sets, which are only ever added. For each part, the newest set that is valid wins.

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "beambench/calo.hpp"
#include "beambench/names.hpp"
#include "db/constants.hpp"
#include "db/sqlite/database.hpp"

namespace beambench::db {

/// Whether a constant belongs to a digitizer's input or to a sensor. It follows its owner when parts are swapped.
enum class Owner : std::uint8_t { Input, Sensor };

struct CalibrationKind {
    std::string_view name;
    Owner owner;
    std::string_view unit;
};

inline constexpr std::array<CalibrationKind, 14> kCalibrationKinds{{
    {"pedestal", Owner::Input, "counts"},
    {"noise", Owner::Input, "counts"},
    {"offset_dac", Owner::Input, "code"},
    {"input_gain", Owner::Input, "counts/V"},
    {"nonlinearity", Owner::Input, "%"},
    {"crosstalk", Owner::Input, "%"},
    {"breakdown", Owner::Sensor, "V"},
    {"breakdown_slope", Owner::Sensor, "V/K"},
    {"pe_gain", Owner::Sensor, "counts/photoelectron"},
    {"gain", Owner::Sensor, "counts/MeV"},
    {"delay", Owner::Sensor, "ns"},
    {"template", Owner::Sensor, "samples wide"},
    {"energy_scale", Owner::Sensor, "keV/unit"},
    {"energy_offset", Owner::Sensor, "keV"},
}};

struct Constant {
    std::string part;
    double value = 0;
    std::optional<double> error;
    std::optional<calo::PulseTemplate> shape;
    std::int64_t set = 0;
    // These two are those of its set. They are filled in only when it is read from the database.
    Conditions conditions;
    std::string method;
};

/// A part's name matches in any letter case.
using ConstantsByPart = std::map<std::string, Constant, NameOrder>;

struct CalibrationSet {
    std::int64_t id = 0;
    std::string created;
    std::string kind;
    std::string tag;
    std::string author;
    std::string comment;
    std::optional<std::int64_t> run;  ///< the run that the set came from
    bool emulated = false;
    std::string validFrom;
    std::optional<std::string> validUntil;
    std::vector<Constant> constants;
    Conditions conditions;  ///< the bias and temperature at which the set was measured
    std::string method;     ///< for an energy scale, as EnergyScale::method; otherwise empty
    bool withdrawn = false;
};

[[nodiscard]] bool isUsable(std::string_view kind, const Constant& constant);
/// These throw InputError, for an unknown name and for a set that could not be applied.
[[nodiscard]] const CalibrationKind& kindNamed(std::string_view name);
void validate(const CalibrationSet& set);

/// Selects the sets that may apply. Sets of emulated and of real devices never mix.
struct Validity {
    std::string tag;
    bool emulated = false;
    std::string time;
    std::optional<std::string> knownAt;  ///< leaves out what was added or withdrawn after this time
};

class Calibrations {
public:
    explicit Calibrations(Database& database) : connection_(database.connection()) {}

    /// Stores the set, and returns its id. Throws InputError for a set that could not be applied.
    std::int64_t add(const CalibrationSet& set);
    /// Takes a set out of use, or puts it back. Throws InputError if it is in that state already, or if no reason
    /// is given.
    void setWithdrawn(std::int64_t id, bool withdrawn, const std::string& author, const std::string& reason);

    [[nodiscard]] ConstantsByPart inForce(std::string_view kind, const Validity& validity);
    /// As inForce(), for a time in the past. Once a run has been taken, sets that are added later do not change
    /// the answer.
    [[nodiscard]] ConstantsByPart inForceThen(std::string_view kind, Validity validity);
    /// All sets with their constants, oldest first.
    [[nodiscard]] std::vector<CalibrationSet> all();
    /// Throws InputError if there is no set with that id.
    [[nodiscard]] CalibrationSet get(std::int64_t id);

private:
    sql::Connection& connection_;
};

}  // namespace beambench::db
