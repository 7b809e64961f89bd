// ppfile for C++11: a file that closes itself, and a std::istream.
//
//     ppf::ifstream story("data/story.txt");
//     for (std::string line; std::getline(story, line);) ...
#ifndef PPFILE_HPP
#define PPFILE_HPP

#include <ppfile.h>

#include <cerrno>
#include <cstring>
#include <istream>
#include <memory>
#include <string>

namespace ppf {

// Owns a ppFile. It is false if opening failed; errno and ppf_last_error say why.
class file {
public:
    file() = default;
    explicit file(ppFile *stream) noexcept : stream_(stream) {}
    explicit file(const char *path, const char *mode = "rb") noexcept : stream_(ppfopen(path, mode)) {}
    explicit file(const std::string &path, const char *mode = "rb") noexcept : file(path.c_str(), mode) {}

    explicit operator bool() const noexcept { return stream_ != nullptr; }
    ppFile *get() const noexcept { return stream_.get(); }
    ppFile *release() noexcept { return stream_.release(); }

    size_t read(void *into, size_t size) noexcept { return ppfread(into, 1, size, get()); }
    size_t write(const void *from, size_t size) noexcept { return ppfwrite(from, 1, size, get()); }
    bool seek(int64_t offset, int whence = SEEK_SET) noexcept { return ppfseeko(get(), offset, whence) == 0; }
    int64_t tell() const noexcept { return ppftello(get()); }
    int64_t length() const noexcept { return ppf_length(get()); }
    // Unlike the destructor, this tells whether all that was written has reached the file.
    bool close() noexcept { return stream_ && ppfclose(release()) == 0; }

private:
    struct closer {
        void operator()(ppFile *stream) const noexcept { ppfclose(stream); }
    };
    std::unique_ptr<ppFile, closer> stream_;
};

// Reads a file. A failed read sets the stream's badbit, so that damage is never taken for the end of the file.
class filebuf : public std::streambuf {
public:
    filebuf() = default;
    filebuf(const filebuf &) = delete;
    filebuf &operator=(const filebuf &) = delete;

    bool is_open() const noexcept { return bool(file_); }

    void attach(file opened) noexcept {
        file_ = std::move(opened);
        setg(buffer_, buffer_, buffer_);
    }

protected:
    int_type underflow() override {
        // One byte stays, so that unget works.
        const size_t kept = gptr() > eback() ? 1 : 0;
        if (kept) buffer_[0] = gptr()[-1];
        setg(buffer_, buffer_ + kept, buffer_ + kept);
        const size_t got = fill(buffer_ + kept, sizeof buffer_ - kept);
        setg(buffer_, buffer_ + kept, buffer_ + kept + got);
        return got ? traits_type::to_int_type(*gptr()) : traits_type::eof();
    }

    std::streamsize xsgetn(char *into, std::streamsize wanted) override {
        // A large read goes past the buffer.
        const std::streamsize held = egptr() - gptr();
        if (wanted - held < std::streamsize(sizeof buffer_)) return std::streambuf::xsgetn(into, wanted);
        std::streamsize done = std::streambuf::xsgetn(into, held);
        while (done < wanted) {
            const size_t got = fill(into + done, size_t(wanted - done));
            if (got == 0) break;
            done += got;
        }
        // The last byte stays, so that unget works.
        const size_t kept = done > 0 ? 1 : 0;
        if (kept) buffer_[0] = into[done - 1];
        setg(buffer_, buffer_ + kept, buffer_ + kept);
        return done;
    }

    pos_type seekoff(off_type offset, std::ios_base::seekdir from, std::ios_base::openmode) override {
        const off_type held = egptr() - gptr();
        if (from == std::ios_base::cur && offset == 0) return file_ ? pos_type(file_.tell() - held) : pos_type(-1);
        int whence = SEEK_SET;
        if (from == std::ios_base::end) whence = SEEK_END;
        if (from == std::ios_base::cur) {
            whence = SEEK_CUR;
            offset -= held;
        }
        if (!file_.seek(offset, whence)) return pos_type(-1);
        setg(buffer_, buffer_, buffer_);
        return pos_type(file_.tell());
    }

    pos_type seekpos(pos_type position, std::ios_base::openmode which) override {
        return seekoff(off_type(position), std::ios_base::beg, which);
    }

private:
    size_t fill(char *into, size_t size) {
        if (!file_) return 0;
        const size_t got = file_.read(into, size);
        if (got == 0 && ppferror(file_.get())) {
            ppclearerr(file_.get());
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
            throw std::ios_base::failure(ppf_last_error());  // std::istream turns this into badbit
#endif
        }
        return got;
    }

    file file_;
    char buffer_[4096];
};

// As std::ifstream, always in binary mode.
class ifstream : public std::istream {
public:
    ifstream() : std::istream(&buffer_) {}
    explicit ifstream(file opened) : ifstream() { attach(std::move(opened)); }
    explicit ifstream(const std::string &path, openmode mode = in) : ifstream() { open(path, mode); }

    bool is_open() const noexcept { return buffer_.is_open(); }
    void close() { buffer_.attach(file()); }

    void open(const std::string &path, openmode mode = in) {
        attach(file(path));
        if (mode & ate) seekg(0, end);
    }

private:
    void attach(file opened) {
        buffer_.attach(std::move(opened));
        clear(is_open() ? goodbit : failbit);
    }

    filebuf buffer_;
};

}  // namespace ppf

#endif  // PPFILE_HPP
