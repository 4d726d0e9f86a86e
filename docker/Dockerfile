# From the top of the checkout: docker build -f docker/Dockerfile -t shoc-sidecar .

FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml README.md ./
COPY mappings mappings
COPY sidecar sidecar
# With --build-arg WORD_VECTORS=no, no layer of the image holds the word vectors or their tokenizer.
ARG WORD_VECTORS=yes
RUN python -m venv --without-pip /opt/shoc \
    && pip --python /opt/shoc/bin/python install --no-cache-dir . \
    && case "$WORD_VECTORS" in \
        yes) ;; \
        no) pip --python /opt/shoc/bin/python uninstall --yes wordllama ;; \
        *) echo "WORD_VECTORS must be yes or no." >&2; exit 1 ;; \
    esac

FROM python:3.12-slim
COPY --from=build /opt/shoc /opt/shoc
COPY --chmod=755 docker/healthcheck.py /opt/shoc/bin/shoc-healthcheck
# Every address of the container, so that a published port reaches it. Publish it with care.
ENV PATH=/opt/shoc/bin:$PATH \
    HOME=/tmp \
    SHOC_HOST=0.0.0.0
USER 10001:10001
EXPOSE 9201
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["shoc-healthcheck"]
ENTRYPOINT ["shoc"]
CMD ["serve"]
