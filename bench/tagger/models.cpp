#include "bench/tagger/models.hpp"

#include "db/model_file.hpp"

namespace beambench::bench {

using namespace std::string_view_literals;

std::string_view pileupOnnx() {
    return
#include "pileup.onnx.inc"
        ""sv;
}

std::string_view tpcOnnx() {
    return
#include "tpc.onnx.inc"
        ""sv;
}

inference::Model modelOr(const std::string& file, std::string_view builtin) {
    return file.empty() ? inference::Model(builtin, "the built-in model")
                        : inference::Model(db::readModelFile(file), file);
}

}  // namespace beambench::bench
