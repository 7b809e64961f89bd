// Prints what std::filesystem and the file streams make of data/. It knows nothing of ppfile.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <set>

namespace fs = std::filesystem;

static void list(const fs::path &top) {
    std::set<fs::path> paths(fs::recursive_directory_iterator(top), {});
    for (const fs::path &path : paths) {
        std::cout << path << ' ' << fs::is_empty(path);
        if (fs::is_regular_file(path)) std::cout << ' ' << fs::file_size(path);
        std::cout << '\n';
    }
}

int main() {
    list("data");
    fs::current_path("data/rooms");
    std::cout << fs::current_path() << ' ' << fs::canonical("../title.txt") << ' ' << fs::exists("absent") << '\n';
    std::cout << fs::equivalent("..", "deep/../..") << '\n';
    std::cout << std::ifstream("../title.txt").rdbuf();

    std::ofstream("deep/save.tmp") << "level 3\n";
    fs::rename("deep/save.tmp", "deep/save");
    fs::create_directories("../empty/a/b");
    fs::copy(".", "../empty/a/b", fs::copy_options::recursive);
    list("../empty");
    std::cout << std::ifstream("../empty/a/b/deep/save").rdbuf();
    std::cout << fs::remove_all("../empty/a") << '\n';
}
