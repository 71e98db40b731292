-- How each file was read, as a `Reading` in JSON. Null for an import by the first release.
ALTER TABLE playheat.imports ADD COLUMN reading text;
