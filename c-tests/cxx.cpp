// std::fopen under the drop-in header, and ppfile.hpp.
/* test-flags: -include ppfile_stdio.h */
#include <cstdio>
#include <iterator>
#include <ppfile.hpp>
#include <vector>

#include "check.h"

int main() {
    put("input/story", "one 2\nthree\n");
    put_pattern("input/big", 100000);
    pack("data.tre", "input", PPF_PACK_STORE);

    std::FILE *plain = std::fopen("data/story", "rb");
    CHECK(plain);
    CHECK(std::fgetc(plain) == 'o');
    CHECK(std::fclose(plain) == 0);

    ppf::file file("data/story");
    ppf::file moved = std::move(file);
    char word[4] = "";
    CHECK(moved);
    CHECK(moved.seek(-6, SEEK_END));
    CHECK(moved.read(word, 3) == 3);
    CHECK(same(word, "thr"));
    CHECK(moved.tell() == 9);
    CHECK(moved.length() == 12);
    CHECK(moved.close());
    CHECK(!ppf::file("data/absent"));
    CHECK(!ppf::ifstream("data/absent"));

    ppf::ifstream story("data/story");
    std::string text;
    int number = 0;
    CHECK(story >> text >> number);
    CHECK(text == "one");
    CHECK(number == 2);
    CHECK(story.tellg() == 5);
    CHECK(story.seekg(1, std::ios::cur));
    CHECK(std::getline(story, text));
    CHECK(text == "three");
    CHECK(story.get() == EOF);
    CHECK(!story.bad());
    CHECK(ppf::ifstream("data/big", std::ios::binary | std::ios::ate).tellg() == 100000);

    std::vector<char> bytes(100001);
    ppf::ifstream big("data/big");
    CHECK(big.read(bytes.data(), 10));
    CHECK(big.read(bytes.data() + 10, 60000));
    CHECK(big.unget());
    CHECK(big.tellg() == 60009);
    CHECK(!big.read(bytes.data() + 60009, 39992));
    CHECK(big.gcount() == 39991);
    CHECK(big.eof());
    CHECK(!big.bad());
    CHECK(is_pattern(reinterpret_cast<unsigned char *>(bytes.data()), 0, 100000));

    damage("data.tre", 50000, 1);
    ppf::ifstream damaged("data/big");
    CHECK(!damaged.read(bytes.data(), 100000));
    CHECK(damaged.bad());
    return 0;
}
