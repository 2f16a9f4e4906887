#include "bench/net/keys.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <zmq.h>

#include <algorithm>
#include <array>
#include <sstream>

#include "beambench/errors.hpp"
#include "db/io/output_file.hpp"

namespace beambench::bench::net {
namespace {

constexpr std::string_view kFormat = "beambench_key";
constexpr std::size_t kLetters = 40;
constexpr std::array kRoles{kServer, kFrontEnd, kControl, kWatch};

using Text = std::array<char, kLetters + 1>;

bool isKey(const std::string& text) {
    std::array<std::uint8_t, 32> bytes{};
    return text.size() == kLetters && zmq_z85_decode(bytes.data(), text.c_str()) != nullptr;
}

}  // namespace

std::filesystem::path keyFile(const std::filesystem::path& folder, std::string_view role) {
    return folder / fmt::format("{}.key", role);
}

std::vector<std::string> makeKeys(const std::filesystem::path& folder) {
    std::map<std::string_view, std::pair<Text, Text>> pairs;
    for (const std::string_view role : kRoles) {
        if (std::error_code absent; std::filesystem::exists(keyFile(folder, role), absent)) {
            throw InputError(keyFile(folder, role).string() + ": exists, and keys are never replaced");
        }
        if (zmq_curve_keypair(pairs[role].first.data(), pairs[role].second.data()) != 0) {
            throw InputError("this libzmq was built without CURVE");
        }
    }
    db::requireWritableFolder(folder);
    std::vector<std::string> files;
    for (const std::string_view role : kRoles) {
        std::string text = fmt::format("{} 1\nsecret {}\n", kFormat, pairs[role].second.data());
        for (const std::string_view other : kRoles) {
            if ((role == kServer) != (other == kServer)) {
                text += fmt::format("{} {}\n", other, pairs[other].first.data());
            }
        }
        const std::string& file = files.emplace_back(keyFile(folder, role));
        // The file is made private before the secret is written to it.
        const db::Descriptor made(open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
        if (made.get() < 0) {
            throw InputError(file + ": cannot be made");
        }
        db::writeText(file, db::Existing::Keep, text);
    }
    return files;
}

Key readKey(const std::filesystem::path& folder, std::string_view role) {
    constexpr std::size_t kMaxBytes = 4096;
    const std::filesystem::path file = keyFile(folder, role);
    Key key;
    std::istringstream words(db::readText(file, kMaxBytes));
    for (std::string name, value; words >> name >> value;) {
        key.others[name] = value;
    }
    const auto take = [&](std::string_view name) {
        const auto node = key.others.extract(std::string(name));
        return node.empty() ? "" : node.mapped();
    };
    if (take(kFormat) != "1") {
        throw InputError(file.string() + ": is no key from `beambench keys`, or one from a later version");
    }
    key.secret = take("secret");
    Text own{};
    const bool hasServer = key.others.contains(std::string(kServer));
    if (!isKey(key.secret) ||
        !std::ranges::all_of(key.others, [](const auto& other) { return isKey(other.second); }) ||
        hasServer == (role == kServer) || zmq_curve_public(own.data(), key.secret.c_str()) != 0) {
        throw InputError(fmt::format("{}: is damaged, or is no {} key", file.string(), role));
    }
    key.own = own.data();
    return key;
}

}  // namespace beambench::bench::net
