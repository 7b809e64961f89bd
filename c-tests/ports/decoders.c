/* Decodes data/image.png and data/sound.ogg with precompiled libraries and stb_image, and writes what comes out.
 * It knows nothing of ppfile. */
#define STB_IMAGE_IMPLEMENTATION
#define OV_EXCLUDE_STATIC_CALLBACKS
#include <png.h>
#include <stb/stb_image.h>
#include <vorbis/vorbisfile.h>

int main(void) {
    static char samples[4096];
    static unsigned char pixels[1 << 20];
    png_image image = {.version = PNG_IMAGE_VERSION};
    OggVorbis_File sound;
    int width, height, section;

    unsigned char *theirs = stbi_load("data/image.png", &width, &height, NULL, 3);
    if (!theirs || !png_image_begin_read_from_stdio(&image, fopen("data/image.png", "rb"))) return 1;
    image.format = PNG_FORMAT_RGB;
    if (!png_image_finish_read(&image, NULL, pixels, 0, NULL) || memcmp(pixels, theirs, PNG_IMAGE_SIZE(image)) != 0) return 2;
    fwrite(pixels, 3, (size_t)width * height, stdout);

    if (ov_open(fopen("data/sound.ogg", "rb"), &sound, NULL, 0) != 0 || ov_pcm_seek(&sound, ov_pcm_total(&sound, -1) / 3) != 0) return 3;
    for (long got; (got = ov_read(&sound, samples, sizeof samples, 0, 2, 1, &section)) > 0;) fwrite(samples, 1, got, stdout);
    return ov_clear(&sound);
}
