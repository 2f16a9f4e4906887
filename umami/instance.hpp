#pragma once

#include <filesystem>
#include <vector>

#include "engine/amplitude/backends.hpp"
#include "umami/interface.hpp"

namespace beambench::umami {

struct Parameters {
    double topMass = 0;   ///< in GeV
    double topWidth = 0;  ///< in GeV
    double alphaS = 0;    ///< for the calls that give none
};

/// Reads a parameter card in the SLHA format. Throws InputError.
[[nodiscard]] Parameters readCard(const std::filesystem::path& path);

/// A call's arrays, from its first event on. Those that the caller did not give are null.
struct Arrays {
    std::size_t count = 0;
    std::size_t stride = 0;
    const double* momenta = nullptr;
    const double* alphaS = nullptr;
    const double* randomColour = nullptr;
    const double* randomHelicity = nullptr;
    double* me2 = nullptr;
    int* colour = nullptr;
    int* helicity = nullptr;
    void* stream = nullptr;
};

/// What a handle stands for. Its functions throw InputError, BackendUnavailable and DeviceError.
class Instance {
public:
    Instance(amplitude::Process process, Device device, const Parameters& parameters);

    [[nodiscard]] const Parameters& parameters() const { return parameters_; }
    /// Changes nothing if it throws.
    void setParameters(const Parameters& parameters);
    void evaluate(const Arrays& arrays);

private:
    [[nodiscard]] amplitude::StridedEvents eventsOf(const Arrays& arrays) const;
    void evaluateOnHost(const Arrays& arrays);
    void chooseOnHost(const Arrays& arrays, unsigned threads) const;
    void chooseForDevice(const Arrays& arrays) const;

    Device device_;
    Parameters parameters_;
    amplitude::Config config_;
    std::unique_ptr<amplitude::Engine> engine_;  ///< of a CPU plug-in
    amplitude::QueueOnDevice queue_;             ///< of a GPU plug-in
    std::vector<amplitude::Momentum> momenta_;
    std::vector<double> alphaS_;
};

}  // namespace beambench::umami
