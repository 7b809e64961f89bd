# Saves the examples of a Markdown page in the working directory. Its sh blocks are joined into run.sh. Any other block
# that starts with a comment naming a file, such as /* main.c */, becomes that file.

/^```/ {
    in_block = !in_block
    is_first_line = in_block
    if (destination != "" && destination != "run.sh") close(destination)
    destination = $0 == "```sh" ? "run.sh" : ""
    next
}

is_first_line && destination == "" && /^(\/\*|\/\/|#|<!--) [A-Za-z_\/.]+\.[a-z]+( \*\/| -->)?$/ {
    destination = $2
}

{
    is_first_line = 0
    if (destination != "") print >destination
}
