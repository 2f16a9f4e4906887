#pragma once

#include "bench/settings/derived.hpp"
#include "db/sqlite/procedure_log.hpp"
#include "records_fixture.hpp"

namespace beambench::test {

class Scans : public Records {
protected:
    using Texts = std::vector<std::string>;

    /// A whole calorimeter with short records.
    static Texts testBeam(Texts more) {
        more.insert(more.begin(),
                    {"crate.front_panel_samples=88", "crate.front_panel_presamples=48", "calo.pedestal_samples=40",
                     "beam.front_panel_hz=6000", "beam.seed=1", "emulator.stage_mm_per_second=2000"});
        return quickRamps(std::move(more));
    }

    Arguments scan(Arguments arguments, const Texts& settings = {}) {
        arguments.insert(arguments.begin(), {"procedure", "--out", scratch() / "runs"});
        for (const std::string& setting : testBeam(settings)) {
            arguments.insert(arguments.end(), {"--set", setting});
        }
        return arguments;
    }

    /// A file with one step, whose lines follow its name.
    std::string step(const std::string& lines) {
        return scratch().write("own.toml", "[[step]]\nname = 'own'\n" + lines);
    }

    std::int64_t pointsTaken() {
        return std::filesystem::exists(scratch() / "runs") ? count("SELECT count(*) FROM scan_points") : 0;
    }

    /// The points of the step in the procedure with that run number.
    std::vector<db::ScanPoint> pointsOf(std::uint32_t run, const std::string& name = "own") {
        db::Database database(scratch() / "bench.sqlite");
        return db::ProcedureLog(database).recordOf(run, {}).points[name];
    }

    /// How many of its stated errors a result is from the truth.
    static double pull(const nlohmann::json& report, const std::string& name, double truth) {
        const nlohmann::json& results = report.at("results");
        return std::abs(results.at(name).get<double>() - truth) / results.at(name + "_error").get<double>();
    }
};

}  // namespace beambench::test
