// HDF5 files on awkward disks, and with awkward texts.

#include "db/export/hdf5_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <csignal>

#include "db/export/hdf5_export.hpp"
#include "hdf5_reading.hpp"
#include "plain_run.hpp"

namespace beambench::test {
namespace {

TEST(Hdf5File, IsWrittenWhereNoLockCanBeHad) {
    const Scratch scratch;
    const std::filesystem::path path = scratch.write("locked.h5", "");
    {
        const db::Descriptor holder(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        ASSERT_EQ(flock(holder.get(), LOCK_EX), 0);
        db::hdf5::File file(path);
        file.setAttribute("/", "name", "value");
        file.close();
    }
    EXPECT_EQ(textAttribute(path, "/", "name"), "value");
}

/// Ends the process with status 0 if closing a file on a full disk throws.
[[noreturn]] void closeOnAFullDisk(const std::filesystem::path& path) {
    db::hdf5::File file(path);
    file.setAttribute("/", "name", "value");
    const rlimit nothing{0, 0};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &nothing);
    try {
        file.close();
    } catch (const DeviceError&) {
        std::_Exit(0);
    }
    std::_Exit(1);
}

TEST(Hdf5File, AFailureWhileClosingIsReported) {
    const Scratch scratch;
    EXPECT_EXIT(closeOnAFullDisk(scratch / "full.h5"), testing::ExitedWithCode(0), "");
}

TEST(Hdf5File, ALongTextIsCutBetweenCharacters) {
    const Scratch scratch;
    const std::string kept(db::hdf5::kTextBytes - 2, 'x');
    db::RunHeader header = plainHeader({.bits = 16, .step = 0.5, .unit = kept + "µV"});
    db::RunReader run(writePlainRun(scratch, header));
    db::exportHdf5(run, scratch / "run.h5", db::Existing::Keep);

    const hid_t file = H5Fopen((scratch / "run.h5").c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "channels/unit", H5P_DEFAULT);
    const hid_t type = H5Dget_type(dataset);
    std::string units(header.map.size() * db::hdf5::kTextBytes, '\0');
    EXPECT_GE(H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, units.data()), 0);
    EXPECT_EQ(units.substr(0, units.find('\0')), kept);
    H5Tclose(type);
    H5Dclose(dataset);
    H5Fclose(file);
}

}  // namespace
}  // namespace beambench::test
