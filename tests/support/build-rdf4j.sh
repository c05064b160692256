#!/usr/bin/env bash
# Debian's librdf4j-java has RDF4J's parsers, but not its stores. This compiles those from Debian's source package
# into the folder that the argument names. Set KPREASON_RDF4J to that folder, and the tests use them.
set -euo pipefail
target=$(realpath -m "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir -p lists/partial "$target"
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' | sort -u >sources.list
own=(-qq -o "Dir::Etc::sourcelist=$work/sources.list" -o Dir::Etc::sourceparts=- -o "Dir::State::lists=$work/lists"
    -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
apt-get "${own[@]}" update
apt-get "${own[@]}" source --download-only rdf4j
tar xf rdf4j_*.orig.tar.* --strip-components 1
cd core

# Debian lacks MapDB, which RDF4J needs only to spill groups to the disk, and that is off by default.
sed -i -e '/^import org.mapdb/d' -e 's/final DB db/final Object db/' -e 's/DBMaker\..*;/null;/' \
    -e 's/db\.getHashSet(setName)/null/' -e '/db\.\(close\|commit\)()/d' \
    "$(find queryalgebra/evaluation/src/main -name GroupIterator.java)"

sources=$(printf '%s/src/main/java:' sail/{api,base,memory,model} repository/{api,sail,sparql} http/{client,protocol} \
    queryalgebra/evaluation queryrender)
jars=$(printf '%s:' /usr/share/java/{rdf4j-*,slf4j-api,guava,jackson-*,commons-*,http*,jaxb-api}.jar)
javac -nowarn -proc:none -d "$target" -cp "$jars" -sourcepath "$sources" \
    $(find queryalgebra/evaluation/src/main/java sail/memory/src/main/java repository/sail/src/main/java -name '*.java')
cp -r queryalgebra/evaluation/src/main/resources/META-INF "$target"
