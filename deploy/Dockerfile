# One image for every livegist service. Build from the repository's root:
#   docker build -f deploy/Dockerfile -t livegist .
FROM python:3.14-slim-trixie AS build
COPY . /source
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/livegist \
    && /opt/livegist/bin/pip install --constraint /source/constraints.txt /source

FROM python:3.14-slim-trixie
# On Arm, Vosk links to libatomic. /data and /cache exist so that new volumes inherit the owner.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libatomic1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --home-dir /data livegist \
    && install -d -o livegist -g livegist -m 700 /data /cache
COPY --from=build /opt/livegist /opt/livegist
ENV PATH=/opt/livegist/bin:$PATH XDG_CACHE_HOME=/cache PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
ENTRYPOINT ["livegist"]
