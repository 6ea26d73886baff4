// Package chartrepo finds and downloads packaged charts, from Helm repositories and OCI
// registries.
//
// Indexes, tags and archives are shared only between callers with the same URL and
// credentials. Helm's own getters share files and credentials between all callers, and so
// are not used.
//
// An archive is checked against its digest unless the caller opts out. While a repository
// is down its last good listing serves. It does not serve after an answer such as 401 or
// 404, and it never proves that a version is absent.
package chartrepo
