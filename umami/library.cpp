#include "umami/library.hpp"

#include <array>
#include <cstdio>

#include "beambench/errors.hpp"
#include "engine/amplitude/event_check.hpp"
#include "engine/amplitude/words.hpp"
#include "umami/instance.hpp"

namespace beambench::umami {
namespace {

/// No exception may leave through a C interface.
template <class Work>
Status guarded(const Work& work) noexcept {
    try {
        return work();
    } catch (const std::exception& error) {
        std::ignore = std::fprintf(stderr, "beambench: %s\n", error.what());
        return Status::Error;
    }
}

template <class T>
T* given(T* pointer, const char* what) {
    if (pointer == nullptr) {
        throw InputError(std::string(what) + " is a null pointer");
    }
    return pointer;
}

Instance& instanceOf(void* handle) {
    return *static_cast<Instance*>(given(handle, "the handle"));
}

Status offer(std::span<const bool> own, const bool** flags, int* count) {
    return guarded([&] {
        *given(flags, "the place for the flags") = own.data();
        *given(count, "the place for the number of flags") = static_cast<int>(own.size());
        return Status::Success;
    });
}

/// The names are those of MadGraph's standard model. Returns null for any other.
double Parameters::* parameterNamed(const char* name) {
    const std::string_view own = given(name, "the parameter's name");
    if (own == "MT" || own == "mdl_MT") {
        return &Parameters::topMass;
    }
    if (own == "WT" || own == "mdl_WT") {
        return &Parameters::topWidth;
    }
    return own == "aS" ? &Parameters::alphaS : nullptr;
}

Status takeInputs(const Call& call, Arrays& arrays) {
    for (std::size_t i = 0; i < call.inputKeys.size(); ++i) {
        const auto numbers = [&] {
            return static_cast<const double*>(given(call.inputs[i], "an input")) + call.offset;
        };
        switch (call.inputKeys[i]) {
            case Input::Momenta:
                arrays.momenta = numbers();
                break;
            case Input::AlphaS:
                arrays.alphaS = numbers();
                break;
            case Input::Flavour:  // each process has only one
                break;
            case Input::RandomColour:
                arrays.randomColour = numbers();
                break;
            case Input::RandomHelicity:
                arrays.randomHelicity = numbers();
                break;
            default:
                return Status::UnsupportedInput;
        }
    }
    return Status::Success;
}

Status takeOutputs(const Call& call, Device device, Arrays& arrays) {
    for (std::size_t i = 0; i < call.outputKeys.size(); ++i) {
        const Output key = call.outputKeys[i];
        void* output = call.outputs[i];
        if (key == Output::MatrixElement) {
            arrays.me2 = static_cast<double*>(given(output, "an output")) + call.offset;
        } else if (key == Output::Colour || key == Output::Helicity) {
            int*& chosen = key == Output::Colour ? arrays.colour : arrays.helicity;
            chosen = static_cast<int*>(given(output, "an output")) + call.offset;
        } else if (key == Output::GpuStream && device == Device::Cuda) {
            arrays.stream = output;
        } else {
            return Status::UnsupportedOutput;
        }
    }
    return Status::Success;
}

}  // namespace

Status Library::meta(Meta key, void* result) const noexcept {
    return guarded([&] {
        const auto answer = [&](auto number) {
            *static_cast<int*>(given(result, "the place for the result")) = static_cast<int>(number);
            return Status::Success;
        };
        const unsigned gluons = 2 + outgoingGluons_;
        const unsigned particles = 2 + gluons;
        switch (key) {
            case Meta::Device:
                return answer(device_);
            case Meta::Particles:
                return answer(particles);
            case Meta::Diagrams:
                return answer(std::array{3, 16, 123, 1240}.at(outgoingGluons_));
            case Meta::Helicities:
                return answer(1U << particles);
            case Meta::Colours:
                return answer(amplitude::countWords(gluons, gluons));
            case Meta::Masses: {
                const double mass = topMass_;
                if (mass == 0) {
                    return Status::UninitialisedMeta;
                }
                for (unsigned p = 0; p < particles; ++p) {
                    static_cast<double*>(given(result, "the place for the result"))[p] =
                        amplitude::isTop(p) ? mass : 0;
                }
                return Status::Success;
            }
            default:
                return Status::UnsupportedMeta;
        }
    });
}

Status Library::supportedInputs(const bool** flags, int* count) noexcept {
    static constexpr std::array kFlags{true, true, true, true, true, false, false, false, false};
    return offer(kFlags, flags, count);
}

Status Library::requiredInputs(const bool** flags, int* count) noexcept {
    static constexpr std::array kFlags{true, false, false, false, false, false, false, false, false};
    return offer(kFlags, flags, count);
}

Status Library::supportedOutputs(const bool** flags, int* count) const noexcept {
    static constexpr std::array kOfCpu{true, false, true, true, false, false};
    static constexpr std::array kOfGpu{true, false, true, true, false, true};
    return offer(device_ == Device::Cuda ? kOfGpu : kOfCpu, flags, count);
}

Status Library::initialise(void** handle, const char* card) noexcept {
    return guarded([&] {
        *given(handle, "the place for the handle") = nullptr;
        auto instance = std::make_unique<Instance>(amplitude::kAllProcesses.at(outgoingGluons_), device_,
                                                   readCard(given(card, "the parameter card's path")));
        topMass_ = instance->parameters().topMass;
        *handle = instance.release();
        return Status::Success;
    });
}

Status Library::free(void* handle) noexcept {
    const std::unique_ptr<Instance> owned(static_cast<Instance*>(handle));
    return Status::Success;
}

Status Library::setParameter(void* handle, const char* name, double value) noexcept {
    return guarded([&] {
        Parameters parameters = instanceOf(handle).parameters();
        const auto member = parameterNamed(name);
        if (member == nullptr) {
            return Status::UnknownParameter;
        }
        parameters.*member = value;
        instanceOf(handle).setParameters(parameters);
        topMass_ = parameters.topMass;
        return Status::Success;
    });
}

Status Library::getParameter(void* handle, const char* name, double* real, double* imaginary) noexcept {
    return guarded([&] {
        const auto member = parameterNamed(name);
        if (member == nullptr) {
            return Status::UnknownParameter;
        }
        *given(real, "the place for the value") = instanceOf(handle).parameters().*member;
        if (imaginary != nullptr) {
            *imaginary = 0;
        }
        return Status::Success;
    });
}

Status Library::evaluate(void* handle, const Call& call) const noexcept {
    return guarded([&] {
        Arrays arrays{call.count, call.stride};
        for (const Status status : {takeInputs(call, arrays), takeOutputs(call, device_, arrays)}) {
            if (status != Status::Success) {
                return status;
            }
        }
        if (arrays.momenta == nullptr || (arrays.colour != nullptr && arrays.randomColour == nullptr) ||
            (arrays.helicity != nullptr && arrays.randomHelicity == nullptr)) {
            return Status::MissingInput;
        }
        instanceOf(handle).evaluate(arrays);
        return Status::Success;
    });
}

}  // namespace beambench::umami
