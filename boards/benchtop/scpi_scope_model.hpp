#pragma once

#include "boards/benchtop/scope_model.hpp"
#include "boards/instruments/scpi_model.hpp"

namespace beambench::emulator {

/// The SCPI commands that several makers' oscilloscopes have in common.
class ScpiScopeModel : public ScpiModel {
public:
    /// A handler for a LineServer, which keeps the model alive.
    [[nodiscard]] static LineServer::ByteHandler serve(const std::shared_ptr<ScpiScopeModel>& model);

protected:
    ScpiScopeModel(std::string identity, Inputs& inputs, const ScopeModel::Traits& traits);

    [[nodiscard]] ScopeModel& scope() { return scope_; }
    /// The input that :WAVeform:SOURce names, from 0.
    [[nodiscard]] std::size_t sourceInput() const { return static_cast<std::size_t>(source_.back() - '1'); }
    /// A block of data with every `stride`-th code of that input, from sample `first` on. `middle` stands for the
    /// screen's centre, and no code is below `lowest`. The block is empty while there is no record to read.
    [[nodiscard]] std::string dataBlock(std::size_t first, std::size_t count, std::size_t stride, int middle,
                                        int lowest);

private:
    ScopeModel scope_;
    std::string source_ = "CHAN1";
    std::string format_ = "BYTE";
    std::string triggerMode_ = "EDGE";
    std::string acquisition_ = "NORM";
    bool isRunning_ = false;  ///< it arms again after each trigger
};

}  // namespace beambench::emulator
