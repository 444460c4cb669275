# A reinstall onto another Python keeps the interpreter's path, but moves the package to another lib/python3.N.
# Until the next command writes this file again, Python's own `site` finds it there.
if [ ! -d "$gitext_package" ]; then
    for gitext_moved in "${gitext_package%/python3*/site-packages/gitext}"/python3*/site-packages/gitext; do
        if [ -d "$gitext_moved" ]; then
            gitext_package=$gitext_moved
            gitext_program="import site; site.main(); $gitext_program"
        fi
    done
fi
